<abi-corpus version='2.1' soname='libweft.so.0'>
  <elf-function-symbols>
    <elf-symbol name='weft_convert' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_describe_core' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_event_get' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_event_set' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_fail' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_file_read' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_graph_map_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_inspect' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_last_error' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_list_providers' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_memory_device' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_memory_open' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_memory_provider' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_memory_release' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_memory_synchronize' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_convert' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_dedupe' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_embed' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_externalize' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_map_graph' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_merge_decoders' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_open' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_open_bytes' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_save' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_save_bytes' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_model_slices_int32' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_copy' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_number' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_open' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_section' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_select' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_set' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_set_default' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_options_text' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_report_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_bind_input' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_bind_output' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_cancel' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_create' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_execute' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_feed' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_observe' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_output' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_place_output' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_poll' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_reset' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_run_set_deadline' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_find_input' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_find_output' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_input_memory' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_open' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_open_bytes' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_open_select' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_output_memory' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_provider' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_run' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_signature' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_state' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_session_trim' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_set_log' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_copy' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_feed' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_forget' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_free' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_get' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_join' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_open' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_reorder' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_reserve' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_reset' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_restore' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_save' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_stream_set' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_type_name' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_type_size' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_clone' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_count' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_create' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_create_sequence' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_data' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_dims' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_from_proto' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_items' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_memory' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_rank' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_release' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_resize' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_retain' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_to_proto' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_type' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_update' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_value_wrap' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_version' version='WEFT_0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
  </elf-function-symbols>
  <abi-instr address-size='64' path='error.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d' />
    <enum-decl name='weft_log_level' id='ed8f971e'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_LOG_WARNING' value='1' />
      <enumerator name='WEFT_LOG_INFO' value='2' />
      <enumerator name='WEFT_LOG_DEBUG' value='3' />
    </enum-decl>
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
    <typedef-decl name='weft_log_fn' type-id='8bc7d7a2' id='127bb5d8' />
    <typedef-decl name='weft_log_level' type-id='ed8f971e' id='3478177a' />
    <typedef-decl name='weft_status' type-id='1edac631' id='647ef825' />
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee' />
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938' />
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756' />
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f' />
    <pointer-type-def type-id='127bb5d8' size-in-bits='64' id='518ae43b' />
    <type-decl name='variadic parameter type' id='2c1145c5' />
    <type-decl name='void' id='48b5725f' />
    <function-decl name='weft_version' mangled-name='weft_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_version@@WEFT_0'>
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_last_error' mangled-name='weft_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_last_error@@WEFT_0'>
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_fail' mangled-name='weft_fail' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_fail@@WEFT_0'>
      <parameter type-id='647ef825' />
      <parameter type-id='80f4b756' />
      <parameter is-variadic='yes' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_set_log' mangled-name='weft_set_log' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_set_log@@WEFT_0'>
      <parameter type-id='3478177a' />
      <parameter type-id='518ae43b' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-type size-in-bits='64' id='8bc7d7a2'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='3478177a' />
      <parameter type-id='80f4b756' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='half.c' language='LANG_C11'>
    <enum-decl name='weft_rounding' id='2842dbab'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_ROUND_NEAREST_EVEN' value='0' />
      <enumerator name='WEFT_ROUND_TRUNCATE' value='1' />
    </enum-decl>
    <enum-decl name='weft_type' id='75938edf'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_UNDEFINED' value='0' />
      <enumerator name='WEFT_FLOAT32' value='1' />
      <enumerator name='WEFT_UINT8' value='2' />
      <enumerator name='WEFT_INT8' value='3' />
      <enumerator name='WEFT_UINT16' value='4' />
      <enumerator name='WEFT_INT16' value='5' />
      <enumerator name='WEFT_INT32' value='6' />
      <enumerator name='WEFT_INT64' value='7' />
      <enumerator name='WEFT_STRING' value='8' />
      <enumerator name='WEFT_BOOL' value='9' />
      <enumerator name='WEFT_FLOAT16' value='10' />
      <enumerator name='WEFT_FLOAT64' value='11' />
      <enumerator name='WEFT_UINT32' value='12' />
      <enumerator name='WEFT_UINT64' value='13' />
      <enumerator name='WEFT_COMPLEX64' value='14' />
      <enumerator name='WEFT_COMPLEX128' value='15' />
      <enumerator name='WEFT_BFLOAT16' value='16' />
      <enumerator name='WEFT_FLOAT8_E4M3FN' value='17' />
      <enumerator name='WEFT_FLOAT8_E4M3FNUZ' value='18' />
      <enumerator name='WEFT_FLOAT8_E5M2' value='19' />
      <enumerator name='WEFT_FLOAT8_E5M2FNUZ' value='20' />
      <enumerator name='WEFT_UINT4' value='21' />
      <enumerator name='WEFT_INT4' value='22' />
      <enumerator name='WEFT_FLOAT4_E2M1' value='23' />
      <enumerator name='WEFT_FLOAT8_E8M0' value='24' />
      <enumerator name='WEFT_UINT2' value='25' />
      <enumerator name='WEFT_INT2' value='26' />
    </enum-decl>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce' />
    <typedef-decl name='weft_rounding' type-id='2842dbab' id='14fd7ba7' />
    <typedef-decl name='weft_type' type-id='75938edf' id='973c0c6b' />
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb' />
    <function-decl name='weft_convert' mangled-name='weft_convert' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_convert@@WEFT_0'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='973c0c6b' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='973c0c6b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='14fd7ba7' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='options.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08' />
    <function-decl name='weft_options_open' mangled-name='weft_options_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_open@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_options_free' mangled-name='weft_options_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_free@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_options_section' mangled-name='weft_options_section' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_section@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='b59d7dce' />
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_options_select' mangled-name='weft_options_select' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_select@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_options_set' mangled-name='weft_options_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_set@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_options_set_default' mangled-name='weft_options_set_default' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_set_default@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_options_text' mangled-name='weft_options_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_text@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='b59d7dce' />
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_options_number' mangled-name='weft_options_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_number@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='b59d7dce' />
      <return type-id='a0eb0f08' />
    </function-decl>
    <function-decl name='weft_options_copy' mangled-name='weft_options_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_options_copy@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='report.c' language='LANG_C11'>
    <enum-decl name='weft_stage' id='b6175783'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_STAGE_STORED' value='0' />
      <enumerator name='WEFT_STAGE_PLACED' value='1' />
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e' />
    <type-decl name='long int' size-in-bits='64' id='95e97e5f' />
    <class-decl name='weft_node_info' size-in-bits='896' is-struct='yes' visibility='default' id='a77bd33d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='domain' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='op' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='opset' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='inputs' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='outputs' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='parent' type-id='fc84bffe' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='branch' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='provider' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='declined' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='fused' type-id='80f4b756' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_port' size-in-bits='448' is-struct='yes' visibility='default' id='8e62c6af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='type' type-id='973c0c6b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='has_default' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='is_sequence' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='is_optional' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='rank' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dims' type-id='505bed1a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dim_names' type-id='13956559' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_report' size-in-bits='320' is-struct='yes' visibility='default' id='4746b8a6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='signature' type-id='328eb9b7' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weight_bytes' type-id='9c313c2d' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='node_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='nodes' type-id='13d4eaf9' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_signature' size-in-bits='1024' is-struct='yes' visibility='default' id='bee40bde'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inputs' type-id='4cbf36a5' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outputs' type-id='4cbf36a5' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ir_version' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='opset' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='producer' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='domain' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='description' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='version' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='graph_name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='graph_description' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='metadata_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='metadata_keys' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='metadata_values' type-id='13956559' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65' />
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2' />
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f' />
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b' />
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4' />
    <typedef-decl name='ptrdiff_t' type-id='95e97e5f' id='fc84bffe' />
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d' />
    <typedef-decl name='weft_node_info' type-id='a77bd33d' id='ce8dafc8' />
    <typedef-decl name='weft_options' type-id='bc67bd1a' id='8e6d8367' />
    <typedef-decl name='weft_port' type-id='8e62c6af' id='65f721ac' />
    <typedef-decl name='weft_report' type-id='4746b8a6' id='b3a263cd' />
    <typedef-decl name='weft_signature' type-id='bee40bde' id='6a19df77' />
    <typedef-decl name='weft_stage' type-id='b6175783' id='5228147f' />
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9' />
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559' />
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694' />
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a' />
    <qualified-type-def type-id='ce8dafc8' const='yes' id='dfe37358' />
    <pointer-type-def type-id='dfe37358' size-in-bits='64' id='e50ebc76' />
    <qualified-type-def type-id='e50ebc76' const='yes' id='4d1068e9' />
    <pointer-type-def type-id='4d1068e9' size-in-bits='64' id='13d4eaf9' />
    <qualified-type-def type-id='8e6d8367' const='yes' id='3ef59677' />
    <pointer-type-def type-id='3ef59677' size-in-bits='64' id='799bb467' />
    <qualified-type-def type-id='65f721ac' const='yes' id='751c21dc' />
    <pointer-type-def type-id='751c21dc' size-in-bits='64' id='51497642' />
    <qualified-type-def type-id='51497642' const='yes' id='b7d5e9cd' />
    <pointer-type-def type-id='b7d5e9cd' size-in-bits='64' id='4cbf36a5' />
    <qualified-type-def type-id='6a19df77' const='yes' id='94430de7' />
    <pointer-type-def type-id='94430de7' size-in-bits='64' id='328eb9b7' />
    <pointer-type-def type-id='b3a263cd' size-in-bits='64' id='678400ec' />
    <pointer-type-def type-id='678400ec' size-in-bits='64' id='bacd37b2' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1a' />
    <function-decl name='weft_inspect' mangled-name='weft_inspect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_inspect@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='799bb467' />
      <parameter type-id='5228147f' />
      <parameter type-id='bacd37b2' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_report_free' mangled-name='weft_report_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_report_free@@WEFT_0'>
      <parameter type-id='678400ec' />
      <return type-id='48b5725f' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='convert.c' language='LANG_C11'>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c' />
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e' />
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec' />
    <function-decl name='weft_model_convert' mangled-name='weft_model_convert' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_convert@@WEFT_0'>
      <parameter type-id='973c0c6b' />
      <parameter type-id='8f92235e' />
      <parameter type-id='13956559' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='dedupe.c' language='LANG_C11'>
    <function-decl name='weft_model_dedupe' mangled-name='weft_model_dedupe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_dedupe@@WEFT_0'>
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='editable.c' language='LANG_C11'>
    <function-decl name='weft_model_free' mangled-name='weft_model_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_free@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_model_open' mangled-name='weft_model_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_open@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_model_open_bytes' mangled-name='weft_model_open_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_open_bytes@@WEFT_0'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='embed.c' language='LANG_C11'>
    <function-decl name='weft_model_embed' mangled-name='weft_model_embed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_embed@@WEFT_0'>
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='externalize.c' language='LANG_C11'>
    <function-decl name='weft_model_externalize' mangled-name='weft_model_externalize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_externalize@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='merge.c' language='LANG_C11'>
    <function-decl name='weft_model_merge_decoders' mangled-name='weft_model_merge_decoders' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_merge_decoders@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='8f92235e' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='save.c' language='LANG_C11'>
    <function-decl name='weft_model_save' mangled-name='weft_model_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_save@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_model_save_bytes' mangled-name='weft_model_save_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_save_bytes@@WEFT_0'>
      <parameter type-id='63e171df' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='save_bundle.c' language='LANG_C11'>
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1b' />
  </abi-instr>
  <abi-instr address-size='64' path='slices_int32.c' language='LANG_C11'>
    <function-decl name='weft_model_slices_int32' mangled-name='weft_model_slices_int32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_slices_int32@@WEFT_0'>
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='value_map.c' language='LANG_C11'>
    <class-decl name='weft_graph_links' size-in-bits='384' is-struct='yes' visibility='default' id='afc6ff6e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='producer_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='producers' type-id='ee21e71c' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='consumer_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='consumers' type-id='ee21e71c' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_graph_map' size-in-bits='320' is-struct='yes' visibility='default' id='b2a2a031'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='node_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nodes' type-id='13d4eaf9' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='value_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='values' type-id='b16f765e' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='weft_graph_links' type-id='afc6ff6e' id='69737ad3' />
    <typedef-decl name='weft_graph_map' type-id='b2a2a031' id='f15d9de4' />
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde' />
    <pointer-type-def type-id='d0fa5dde' size-in-bits='64' id='ee21e71c' />
    <qualified-type-def type-id='69737ad3' const='yes' id='577eee03' />
    <pointer-type-def type-id='577eee03' size-in-bits='64' id='e5d0ea8b' />
    <qualified-type-def type-id='e5d0ea8b' const='yes' id='a135a2c0' />
    <pointer-type-def type-id='a135a2c0' size-in-bits='64' id='b16f765e' />
    <pointer-type-def type-id='f15d9de4' size-in-bits='64' id='b93c29b9' />
    <pointer-type-def type-id='b93c29b9' size-in-bits='64' id='2cb57269' />
    <function-decl name='weft_model_map_graph' mangled-name='weft_model_map_graph' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_model_map_graph@@WEFT_0'>
      <parameter type-id='2cb57269' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_graph_map_free' mangled-name='weft_graph_map_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_graph_map_free@@WEFT_0'>
      <parameter type-id='b93c29b9' />
      <return type-id='48b5725f' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='read_file.c' language='LANG_C11'>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95' />
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad' />
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427' />
    <function-decl name='weft_file_read' mangled-name='weft_file_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_file_read@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='9b23c9ad' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='value_proto.c' language='LANG_C11'>
    <typedef-decl name='weft_value' type-id='2d3623bd' id='ad6f34f0' />
    <qualified-type-def type-id='ad6f34f0' const='yes' id='9739e1a0' />
    <pointer-type-def type-id='9739e1a0' size-in-bits='64' id='9a1e0c3e' />
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df' />
    <pointer-type-def type-id='ad6f34f0' size-in-bits='64' id='dd986ccd' />
    <pointer-type-def type-id='dd986ccd' size-in-bits='64' id='bdf36fa5' />
    <class-decl name='weft_value' is-struct='yes' visibility='default' is-declaration-only='yes' id='2d3623bd' />
    <function-decl name='weft_value_from_proto' mangled-name='weft_value_from_proto' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_from_proto@@WEFT_0'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='51497642' />
      <parameter type-id='bdf36fa5' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_to_proto' mangled-name='weft_value_to_proto' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_to_proto@@WEFT_0'>
      <parameter type-id='9a1e0c3e' />
      <parameter type-id='51497642' />
      <parameter type-id='63e171df' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='listing.c' language='LANG_C11'>
    <class-decl name='weft_provider_info' size-in-bits='448' is-struct='yes' visibility='default' id='47160a12'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='path' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='description' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='problem' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='operator_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='operators' type-id='13956559' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='weft_provider_fn' type-id='422c52ba' id='81e668a7' />
    <typedef-decl name='weft_provider_info' type-id='47160a12' id='1b2ec263' />
    <qualified-type-def type-id='1b2ec263' const='yes' id='6aabfcf3' />
    <pointer-type-def type-id='6aabfcf3' size-in-bits='64' id='c5bf099b' />
    <pointer-type-def type-id='81e668a7' size-in-bits='64' id='cde00864' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1c' />
    <function-decl name='weft_list_providers' mangled-name='weft_list_providers' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_list_providers@@WEFT_0'>
      <parameter type-id='799bb467' />
      <parameter type-id='cde00864' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_describe_core' mangled-name='weft_describe_core' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_describe_core@@WEFT_0'>
      <parameter type-id='cde00864' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-type size-in-bits='64' id='422c52ba'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='c5bf099b' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='providers.c' language='LANG_C11'>
    <typedef-decl name='weft_memory' type-id='b4612467' id='4a96816c' />
    <qualified-type-def type-id='4a96816c' const='yes' id='88222c7c' />
    <pointer-type-def type-id='88222c7c' size-in-bits='64' id='a3cbcb62' />
    <pointer-type-def type-id='4a96816c' size-in-bits='64' id='7f84066f' />
    <pointer-type-def type-id='7f84066f' size-in-bits='64' id='01d5de9f' />
    <class-decl name='weft_memory' is-struct='yes' visibility='default' is-declaration-only='yes' id='b4612467' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1d' />
    <function-decl name='weft_memory_open' mangled-name='weft_memory_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_memory_open@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='799bb467' />
      <parameter type-id='01d5de9f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_memory_release' mangled-name='weft_memory_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_memory_release@@WEFT_0'>
      <parameter type-id='7f84066f' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_memory_provider' mangled-name='weft_memory_provider' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_memory_provider@@WEFT_0'>
      <parameter type-id='a3cbcb62' />
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_memory_device' mangled-name='weft_memory_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_memory_device@@WEFT_0'>
      <parameter type-id='a3cbcb62' />
      <return type-id='3ff5601b' />
    </function-decl>
    <function-decl name='weft_memory_synchronize' mangled-name='weft_memory_synchronize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_memory_synchronize@@WEFT_0'>
      <parameter type-id='7f84066f' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='events.c' language='LANG_C11'>
    <class-decl name='weft_event' size-in-bits='704' is-struct='yes' visibility='default' id='657d0d9c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='op' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='provider' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='depth' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='start_ns' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='end_ns' type-id='9da381c4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='inputs' type-id='13956559' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='outputs' type-id='13956559' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='weft_event' type-id='657d0d9c' id='b2174d61' />
    <qualified-type-def type-id='b2174d61' const='yes' id='c7d4eb11' />
    <pointer-type-def type-id='c7d4eb11' size-in-bits='64' id='cf2e4de1' />
    <function-decl name='weft_event_get' mangled-name='weft_event_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_event_get@@WEFT_0'>
      <parameter type-id='cf2e4de1' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_event_set' mangled-name='weft_event_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_event_set@@WEFT_0'>
      <parameter type-id='cf2e4de1' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='run.c' language='LANG_C11'>
    <typedef-decl name='weft_event_fn' type-id='0fa7c044' id='947d132e' />
    <typedef-decl name='weft_poll_fn' type-id='9efbfb11' id='19a72277' />
    <pointer-type-def type-id='947d132e' size-in-bits='64' id='c3bb4631' />
    <pointer-type-def type-id='19a72277' size-in-bits='64' id='f37d403c' />
    <class-decl name='weft_memory' is-struct='yes' visibility='default' is-declaration-only='yes' id='b4612468' />
    <function-decl name='weft_run_create' mangled-name='weft_run_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_create@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_run_free' mangled-name='weft_run_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_free@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_bind_input' mangled-name='weft_run_bind_input' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_bind_input@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_run_bind_output' mangled-name='weft_run_bind_output' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_bind_output@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_run_place_output' mangled-name='weft_run_place_output' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_place_output@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='7f84066f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_run_reset' mangled-name='weft_run_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_reset@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_execute' mangled-name='weft_run_execute' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_execute@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_run_output' mangled-name='weft_run_output' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_output@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_observe' mangled-name='weft_run_observe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_observe@@WEFT_0'>
      <parameter type-id='c3bb4631' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_cancel' mangled-name='weft_run_cancel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_cancel@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_set_deadline' mangled-name='weft_run_set_deadline' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_set_deadline@@WEFT_0'>
      <parameter type-id='a0eb0f08' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_run_poll' mangled-name='weft_run_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_poll@@WEFT_0'>
      <parameter type-id='f37d403c' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-type size-in-bits='64' id='9efbfb11'>
      <parameter type-id='eaa32e2f' />
      <return type-id='95e97e5e' />
    </function-type>
    <function-type size-in-bits='64' id='0fa7c044'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='cf2e4de1' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='select_session.c' language='LANG_C11'>
    <typedef-decl name='weft_session' type-id='16961bc0' id='b22f503d' />
    <qualified-type-def type-id='973c0c6b' const='yes' id='7d21c95b' />
    <pointer-type-def type-id='7d21c95b' size-in-bits='64' id='6d301ce3' />
    <pointer-type-def type-id='b22f503d' size-in-bits='64' id='197c7e96' />
    <pointer-type-def type-id='197c7e96' size-in-bits='64' id='dafb81f4' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1e' />
    <class-decl name='weft_session' is-struct='yes' visibility='default' is-declaration-only='yes' id='16961bc0' />
    <function-decl name='weft_session_open_select' mangled-name='weft_session_open_select' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_open_select@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='6d301ce3' />
      <parameter type-id='799bb467' />
      <parameter type-id='dafb81f4' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='session.c' language='LANG_C11'>
    <class-decl name='weft_memory' is-struct='yes' visibility='default' is-declaration-only='yes' id='b4612469' />
    <class-decl name='weft_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='bc67bd1f' />
    <function-decl name='weft_session_open' mangled-name='weft_session_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_open@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='799bb467' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_session_open_bytes' mangled-name='weft_session_open_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_open_bytes@@WEFT_0'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='799bb467' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_session_trim' mangled-name='weft_session_trim' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_trim@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_session_free' mangled-name='weft_session_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_free@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_session_signature' mangled-name='weft_session_signature' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_signature@@WEFT_0'>
      <return type-id='328eb9b7' />
    </function-decl>
    <function-decl name='weft_session_provider' mangled-name='weft_session_provider' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_provider@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_session_input_memory' mangled-name='weft_session_input_memory' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_input_memory@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='7f84066f' />
    </function-decl>
    <function-decl name='weft_session_output_memory' mangled-name='weft_session_output_memory' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_output_memory@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='7f84066f' />
    </function-decl>
    <function-decl name='weft_session_find_input' mangled-name='weft_session_find_input' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_find_input@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_session_find_output' mangled-name='weft_session_find_output' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_find_output@@WEFT_0'>
      <parameter type-id='80f4b756' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_session_run' mangled-name='weft_session_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_run@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='value.c' language='LANG_C11'>
    <typedef-decl name='weft_release_fn' type-id='c5c76c9c' id='e26f0f4d' />
    <pointer-type-def type-id='e26f0f4d' size-in-bits='64' id='851c1f3c' />
    <class-decl name='weft_memory' is-struct='yes' visibility='default' is-declaration-only='yes' id='b461246a' />
    <function-decl name='weft_value_retain' mangled-name='weft_value_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_retain@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_value_release' mangled-name='weft_value_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_release@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_value_create' mangled-name='weft_value_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_create@@WEFT_0'>
      <parameter type-id='973c0c6b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='505bed1a' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_resize' mangled-name='weft_value_resize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_resize@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='505bed1a' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_wrap' mangled-name='weft_value_wrap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_wrap@@WEFT_0'>
      <parameter type-id='7f84066f' />
      <parameter type-id='973c0c6b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='505bed1a' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='851c1f3c' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_create_sequence' mangled-name='weft_value_create_sequence' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_create_sequence@@WEFT_0'>
      <parameter type-id='973c0c6b' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_clone' mangled-name='weft_value_clone' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_clone@@WEFT_0'>
      <parameter type-id='7f84066f' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_update' mangled-name='weft_value_update' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_update@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_value_type' mangled-name='weft_value_type' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_type@@WEFT_0'>
      <return type-id='973c0c6b' />
    </function-decl>
    <function-decl name='weft_value_rank' mangled-name='weft_value_rank' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_rank@@WEFT_0'>
      <return type-id='b59d7dce' />
    </function-decl>
    <function-decl name='weft_value_dims' mangled-name='weft_value_dims' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_dims@@WEFT_0'>
      <return type-id='505bed1a' />
    </function-decl>
    <function-decl name='weft_value_count' mangled-name='weft_value_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_count@@WEFT_0'>
      <return type-id='b59d7dce' />
    </function-decl>
    <function-decl name='weft_value_data' mangled-name='weft_value_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_data@@WEFT_0'>
      <return type-id='eaa32e2f' />
    </function-decl>
    <function-decl name='weft_value_memory' mangled-name='weft_value_memory' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_memory@@WEFT_0'>
      <return type-id='7f84066f' />
    </function-decl>
    <function-decl name='weft_value_items' mangled-name='weft_value_items' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_value_items@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='feed.c' language='LANG_C11'>
    <function-decl name='weft_run_feed' mangled-name='weft_run_feed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_run_feed@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_feed' mangled-name='weft_stream_feed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_feed@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='join.c' language='LANG_C11'>
    <function-decl name='weft_stream_join' mangled-name='weft_stream_join' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_join@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_forget' mangled-name='weft_stream_forget' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_forget@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='rows.c' language='LANG_C11'>
    <function-decl name='weft_stream_reorder' mangled-name='weft_stream_reorder' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_reorder@@WEFT_0'>
      <parameter type-id='ee21e71c' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='saved.c' language='LANG_C11'>
    <function-decl name='weft_stream_save' mangled-name='weft_stream_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_save@@WEFT_0'>
      <parameter type-id='63e171df' />
      <parameter type-id='78c01427' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_restore' mangled-name='weft_stream_restore' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_restore@@WEFT_0'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='stream.c' language='LANG_C11'>
    <class-decl name='weft_state' size-in-bits='192' is-struct='yes' visibility='default' id='87389d39'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output' type-id='fc84bffe' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='weft_state' type-id='87389d39' id='6255f8e4' />
    <qualified-type-def type-id='6255f8e4' const='yes' id='dfb5ad34' />
    <pointer-type-def type-id='dfb5ad34' size-in-bits='64' id='48ff863a' />
    <function-decl name='weft_session_state' mangled-name='weft_session_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_session_state@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='48ff863a' />
    </function-decl>
    <function-decl name='weft_stream_open' mangled-name='weft_stream_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_open@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_reset' mangled-name='weft_stream_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_reset@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_stream_reserve' mangled-name='weft_stream_reserve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_reserve@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_stream_free' mangled-name='weft_stream_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_free@@WEFT_0'>
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_stream_copy' mangled-name='weft_stream_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_copy@@WEFT_0'>
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_set' mangled-name='weft_stream_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_set@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
    <function-decl name='weft_stream_get' mangled-name='weft_stream_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_stream_get@@WEFT_0'>
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='tensor.c' language='LANG_C11'>
    <function-decl name='weft_type_name' mangled-name='weft_type_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_type_name@@WEFT_0'>
      <parameter type-id='973c0c6b' />
      <return type-id='80f4b756' />
    </function-decl>
    <function-decl name='weft_type_size' mangled-name='weft_type_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_type_size@@WEFT_0'>
      <parameter type-id='973c0c6b' />
      <return type-id='b59d7dce' />
    </function-decl>
  </abi-instr>
</abi-corpus>
