<abi-corpus version='2.1' soname='libweft-decoder.so.0'>
  <elf-function-symbols>
    <elf-symbol name='weft_decoder_bundle' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_extent' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_free' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_open' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_read_options' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_run' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_run_batch' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_serve' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_decoder_takes' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_result_free' version='WEFT_DECODER_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
  </elf-function-symbols>
  <abi-instr address-size='64' path='bundle.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d' />
    <enum-decl name='weft_status' id='1edac631'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_OK' value='0' />
      <enumerator name='WEFT_ERROR_ARGUMENT' value='1' />
      <enumerator name='WEFT_ERROR_MODEL' value='2' />
      <enumerator name='WEFT_ERROR_UNSUPPORTED' value='3' />
      <enumerator name='WEFT_ERROR_CONFIG' value='4' />
      <enumerator name='WEFT_ERROR_PROVIDER' value='5' />
      <enumerator name='WEFT_ERROR_IO' value='6' />
      <enumerator name='WEFT_ERROR_MEMORY' value='7' />
      <enumerator name='WEFT_ERROR_CANCELLED' value='8' />
      <enumerator name='WEFT_ERROR_DEADLINE' value='9' />
    </enum-decl>
    <typedef-decl name='weft_options' type-id='bc67bd1a' id='8e6d8367' />
    <typedef-decl name='weft_status' type-id='1edac631' id='647ef825' />
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee' />
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938' />
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756' />
    <qualified-type-def type-id='8e6d8367' const='yes' id='3ef59677' />
    <pointer-type-def type-id='3ef59677' size-in-bits='64' id='799bb467' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1a' />
    <function-decl name='weft_decoder_bundle' mangled-name='weft_decoder_bundle' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_bundle@@WEFT_DECODER_0'>
      <parameter type-id='799bb467' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='open.c' language='LANG_C11'>
    <enum-decl name='weft_input_kind' id='fb593180'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_TAKES_TEXT' value='0' />
      <enumerator name='WEFT_TAKES_AUDIO' value='1' />
      <enumerator name='WEFT_TAKES_FEATURES' value='2' />
    </enum-decl>
    <typedef-decl name='weft_input_kind' type-id='fb593180' id='3c39694c' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1b' />
    <type-decl name='void' id='48b5725f' />
    <function-decl name='weft_decoder_open' mangled-name='weft_decoder_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_open@@WEFT_DECODER_0'>
      <parameter type-id='799bb467' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_decoder_takes' mangled-name='weft_decoder_takes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_takes@@WEFT_DECODER_0'>
      <return type-id='3c39694c' />
    </function-decl>
    <function-decl name='weft_decoder_free' mangled-name='weft_decoder_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_free@@WEFT_DECODER_0'>
      <return type-id='48b5725f' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='request.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08' />
    <type-decl name='float' size-in-bits='32' id='a6c45d85' />
    <type-decl name='int' size-in-bits='32' id='95e97e5e' />
    <type-decl name='long int' size-in-bits='64' id='95e97e5f' />
    <class-decl name='weft_request' size-in-bits='1664' is-struct='yes' visibility='default' id='361c213d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='text' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ids' type-id='505bed1a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='id_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beams' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='n_best' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='max_new_tokens' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='want_attention' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='poll' type-id='f37d403c' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='poll_user' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='on_token' type-id='e9ffb014' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='token_user' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='prefix' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='prefix_ids' type-id='505bed1a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='prefix_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='shortlist' type-id='505bed1a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='shortlist_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='stop' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='audio_path' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='audio' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='audio_size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='samples' type-id='bc47ccdc' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='sample_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='sample_rate' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='features' type-id='9a1e0c3e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='settings' type-id='13956559' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_token' size-in-bits='256' is-struct='yes' visibility='default' id='0880b961'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='text' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='progress' type-id='a0eb0f08' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2' />
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4' />
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce' />
    <typedef-decl name='weft_poll_fn' type-id='9efbfb11' id='19a72277' />
    <typedef-decl name='weft_request' type-id='361c213d' id='471eab0c' />
    <typedef-decl name='weft_token' type-id='0880b961' id='e0a68e90' />
    <typedef-decl name='weft_token_fn' type-id='854720ee' id='584bd09d' />
    <typedef-decl name='weft_value' type-id='2d3623bd' id='ad6f34f0' />
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb' />
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9' />
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559' />
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e' />
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc' />
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694' />
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a' />
    <qualified-type-def type-id='471eab0c' const='yes' id='34d6b09c' />
    <pointer-type-def type-id='34d6b09c' size-in-bits='64' id='e3f82e82' />
    <qualified-type-def type-id='e0a68e90' const='yes' id='9bad47e0' />
    <pointer-type-def type-id='9bad47e0' size-in-bits='64' id='dbc802fe' />
    <qualified-type-def type-id='ad6f34f0' const='yes' id='9739e1a0' />
    <pointer-type-def type-id='9739e1a0' size-in-bits='64' id='9a1e0c3e' />
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427' />
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f' />
    <pointer-type-def type-id='19a72277' size-in-bits='64' id='f37d403c' />
    <pointer-type-def type-id='584bd09d' size-in-bits='64' id='e9ffb014' />
    <class-decl name='weft_value' is-struct='yes' visibility='default' is-declaration-only='yes' id='2d3623bd' />
    <function-decl name='weft_decoder_extent' mangled-name='weft_decoder_extent' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_extent@@WEFT_DECODER_0'>
      <parameter type-id='e3f82e82' />
      <parameter type-id='78c01427' />
      <parameter type-id='78c01427' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
    <function-type size-in-bits='64' id='9efbfb11'>
      <parameter type-id='eaa32e2f' />
      <return type-id='95e97e5e' />
    </function-type>
    <function-type size-in-bits='64' id='854720ee'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='dbc802fe' />
      <return type-id='95e97e5e' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='result.c' language='LANG_C11'>
    <enum-decl name='weft_ending' id='9a78ce84'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_ENDED_BY_MODEL' value='0' />
      <enumerator name='WEFT_ENDED_BY_LENGTH' value='1' />
      <enumerator name='WEFT_ENDED_BY_STOP' value='2' />
    </enum-decl>
    <class-decl name='weft_hypothesis' size-in-bits='640' is-struct='yes' visibility='default' id='8905e3b6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ending' type-id='9fe5b968' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='text' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='token_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='tokens' type-id='505bed1a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='score' type-id='a0eb0f08' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='attention_width' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='attention' type-id='bc47ccdc' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='segment_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='segments' type-id='b048c6f5' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_result' size-in-bits='384' is-struct='yes' visibility='default' id='0f8b965d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='hypothesis_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='hypotheses' type-id='5aaf2f10' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='language' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='input_token_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='duration' type-id='a0eb0f08' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_segment' size-in-bits='256' is-struct='yes' visibility='default' id='ef316a9d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='start' type-id='a0eb0f08' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='end' type-id='a0eb0f08' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='text' type-id='80f4b756' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='weft_ending' type-id='9a78ce84' id='9fe5b968' />
    <typedef-decl name='weft_hypothesis' type-id='8905e3b6' id='058b4d1d' />
    <typedef-decl name='weft_result' type-id='0f8b965d' id='c6cb157a' />
    <typedef-decl name='weft_segment' type-id='ef316a9d' id='b2a2f87c' />
    <qualified-type-def type-id='058b4d1d' const='yes' id='15869b4d' />
    <pointer-type-def type-id='15869b4d' size-in-bits='64' id='49e6a325' />
    <qualified-type-def type-id='49e6a325' const='yes' id='6e51be9a' />
    <pointer-type-def type-id='6e51be9a' size-in-bits='64' id='5aaf2f10' />
    <qualified-type-def type-id='b2a2f87c' const='yes' id='3cd1922c' />
    <pointer-type-def type-id='3cd1922c' size-in-bits='64' id='c3e8df72' />
    <qualified-type-def type-id='c3e8df72' const='yes' id='07358a7d' />
    <pointer-type-def type-id='07358a7d' size-in-bits='64' id='b048c6f5' />
    <pointer-type-def type-id='c6cb157a' size-in-bits='64' id='3f1b229d' />
    <function-decl name='weft_result_free' mangled-name='weft_result_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_result_free@@WEFT_DECODER_0'>
      <parameter type-id='3f1b229d' />
      <return type-id='48b5725f' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='run.c' language='LANG_C11'>
    <qualified-type-def type-id='e3f82e82' const='yes' id='546e738d' />
    <pointer-type-def type-id='546e738d' size-in-bits='64' id='90e00fe5' />
    <pointer-type-def type-id='3f1b229d' size-in-bits='64' id='0eb7a615' />
    <function-decl name='weft_decoder_run_batch' mangled-name='weft_decoder_run_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_run_batch@@WEFT_DECODER_0'>
      <parameter type-id='90e00fe5' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='0eb7a615' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_decoder_run' mangled-name='weft_decoder_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_run@@WEFT_DECODER_0'>
      <parameter type-id='e3f82e82' />
      <parameter type-id='0eb7a615' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='serve.c' language='LANG_C11'>
    <typedef-decl name='weft_done_fn' type-id='84084431' id='ff26b9b4' />
    <typedef-decl name='weft_request_fn' type-id='ab8f09de' id='c8b723c9' />
    <pointer-type-def type-id='ff26b9b4' size-in-bits='64' id='dbe2bec9' />
    <pointer-type-def type-id='c8b723c9' size-in-bits='64' id='17f0fd78' />
    <function-decl name='weft_decoder_serve' mangled-name='weft_decoder_serve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_serve@@WEFT_DECODER_0'>
      <parameter type-id='17f0fd78' />
      <parameter type-id='dbe2bec9' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-type size-in-bits='64' id='ab8f09de'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='95e97e5e' />
      <return type-id='e3f82e82' />
    </function-type>
    <function-type size-in-bits='64' id='84084431'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='e3f82e82' />
      <parameter type-id='647ef825' />
      <parameter type-id='3f1b229d' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='stored.c' language='LANG_C11'>
    <pointer-type-def type-id='8e6d8367' size-in-bits='64' id='52bc27f8' />
    <pointer-type-def type-id='52bc27f8' size-in-bits='64' id='1032af96' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1c' />
    <function-decl name='weft_decoder_read_options' mangled-name='weft_decoder_read_options' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_decoder_read_options@@WEFT_DECODER_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='1032af96' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
</abi-corpus>
