<abi-corpus version='2.1'>
  <elf-function-symbols>
    <elf-symbol name='has_weft_call' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_compiler' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_host' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_kernel' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_log_level' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_option' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_origin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_provider' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_rounding' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_setup' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_string' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_tensor' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_type' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='has_weft_wrapper' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
    <elf-symbol name='weft_provider_entry' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes' />
  </elf-function-symbols>
  <abi-instr address-size='64' path='provider.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d' />
    <enum-decl name='weft_log_level' id='ed8f971e'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_LOG_WARNING' value='1' />
      <enumerator name='WEFT_LOG_INFO' value='2' />
      <enumerator name='WEFT_LOG_DEBUG' value='3' />
    </enum-decl>
    <enum-decl name='weft_origin' id='e5c370b9'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_FROM_ELSEWHERE' value='0' />
      <enumerator name='WEFT_FROM_CONSTANT' value='1' />
      <enumerator name='WEFT_FROM_THIS_PROVIDER' value='2' />
    </enum-decl>
    <enum-decl name='weft_rounding' id='2842dbab'>
      <underlying-type type-id='9cac1fee' />
      <enumerator name='WEFT_ROUND_NEAREST_EVEN' value='0' />
      <enumerator name='WEFT_ROUND_TRUNCATE' value='1' />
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
    <type-decl name='float' size-in-bits='32' id='a6c45d85' />
    <type-decl name='int' size-in-bits='32' id='95e97e5e' />
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='768' id='0a6646e6'>
      <subrange length='12' type-id='f0981eeb' id='84827bdc' />
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f' />
    <class-decl name='weft_call' size-in-bits='832' is-struct='yes' visibility='default' id='24154084'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='ea08e7af' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instance' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='state' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='inputs' type-id='ec60e6eb' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='outputs' type-id='199246f8' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='scratch_size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='scratch' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='stream' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_compiler' size-in-bits='192' is-struct='yes' visibility='default' id='30c4a539'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='claims' type-id='61693ffc' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kernel' type-id='deece200' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_host' size-in-bits='3328' is-struct='yes' visibility='default' id='8db8c8f6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='abi_level' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cpu_features' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fail' type-id='bafbb103' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reason' type-id='1bf0139c' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='log' type-id='74594902' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='allocate' type-id='480749ec' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='free' type-id='b7f9d8e6' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='type_name' type-id='25f5ffbf' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='type_size' type-id='a3da03e2' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='add_kernel' type-id='f443bb09' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='add_extension' type-id='a52eaaab' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='option' type-id='ad6f7f93' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='node_name' type-id='a564b153' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='node_domain' type-id='a564b153' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='node_op' type-id='a564b153' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='node_opset' type-id='dc932c2b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='input_count' type-id='ac606ede' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='output_count' type-id='ac606ede' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='input_type' type-id='b4e7b118' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='output_type' type-id='b4e7b118' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='output_name' type-id='8d3d5061' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='attribute_name' type-id='8d3d5061' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='attribute_int' type-id='20efa001' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='attribute_float' type-id='b80ff855' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='attribute_string' type-id='c7f0e219' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='attribute_ints' type-id='7665b138' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='attribute_floats' type-id='813c5962' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='attribute_strings' type-id='fcc7374b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='attribute_tensor' type-id='cae031d8' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='constant' type-id='3ab28313' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='constant_data' type-id='37338d41' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='node_memory' type-id='ca4c491b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='shared_pack' type-id='0e53cfff' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='drop_constant' type-id='31987b51' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='partition_node' type-id='252610a1' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='input_id' type-id='164c5ad9' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='output_id' type-id='164c5ad9' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='allocate_output' type-id='2adce737' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='run_memory' type-id='6b218c1e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='cancelled' type-id='7661aa03' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='parallel_for' type-id='432abbc9' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='team' type-id='09dfd1dd' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2688'>
        <var-decl name='barrier' type-id='3f56bab6' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2752'>
        <var-decl name='convert' type-id='2b41532a' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2816'>
        <var-decl name='storage_type' type-id='b4e7b118' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2880'>
        <var-decl name='next_kernel' type-id='b50c0908' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='input_origin' type-id='b20e4cca' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='3008'>
        <var-decl name='change_constant' type-id='48c2ae5f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='3072'>
        <var-decl name='add_attribute' type-id='471d82e7' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='3136'>
        <var-decl name='prepare_next' type-id='9f9b0de4' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='3200'>
        <var-decl name='reshape_next' type-id='24e84588' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='3264'>
        <var-decl name='run_next' type-id='a5167b74' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_kernel' size-in-bits='896' is-struct='yes' visibility='default' id='36455669'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='domain' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='op' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='first_opset' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='last_opset' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='required_inputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='max_inputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='max_outputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='shape_inputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='strided_inputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='in_place_inputs' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='supports' type-id='61693ffc' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='infer_types' type-id='82dd62c8' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='prepare' type-id='03cf3492' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='reshape' type-id='a0977035' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='run' type-id='a0977035' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_option' size-in-bits='320' is-struct='yes' visibility='default' id='3ee266cd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='key' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fallback' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='choices' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='help' type-id='80f4b756' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_provider' size-in-bits='512' is-struct='yes' visibility='default' id='15d95ed1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='abi_level' type-id='8f92235e' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='description' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='options' type-id='e53c9e77' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='load' type-id='a0db7dfc' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='probe' type-id='e5f872ed' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='open' type-id='7f36e2b1' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='close' type-id='b7f9d8e6' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_setup' size-in-bits='320' is-struct='yes' visibility='default' id='a4edaa91'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='node' type-id='774f8016' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instance' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='state' type-id='eaa32e2f' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_string' size-in-bits='128' is-struct='yes' visibility='default' id='b80ff3a5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bytes' type-id='80f4b756' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='b59d7dce' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_tensor' size-in-bits='1792' is-struct='yes' visibility='default' id='10721b5d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='973c0c6b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='rank' type-id='3ff5601b' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dims' type-id='0a6646e6' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='strides' type-id='0a6646e6' visibility='default' />
      </data-member>
    </class-decl>
    <class-decl name='weft_wrapper' size-in-bits='128' is-struct='yes' visibility='default' id='8f2841f7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default' />
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='deece200' visibility='default' />
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65' />
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2' />
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c' />
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b' />
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4' />
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce' />
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e' />
    <typedef-decl name='weft_call' type-id='24154084' id='a72d93a3' />
    <typedef-decl name='weft_change_fn' type-id='65c9a2a8' id='1af221fc' />
    <typedef-decl name='weft_compiler' type-id='30c4a539' id='783bb326' />
    <typedef-decl name='weft_context' type-id='b07b9667' id='98e285ba' />
    <typedef-decl name='weft_host' type-id='8db8c8f6' id='f6fabd5d' />
    <typedef-decl name='weft_kernel' type-id='36455669' id='5c08d87a' />
    <typedef-decl name='weft_log_level' type-id='ed8f971e' id='3478177a' />
    <typedef-decl name='weft_next' type-id='5e170add' id='88c0eaea' />
    <typedef-decl name='weft_node' type-id='f91fb940' id='111c9763' />
    <typedef-decl name='weft_option' type-id='3ee266cd' id='b8f9eb2e' />
    <typedef-decl name='weft_origin' type-id='e5c370b9' id='7df3421d' />
    <typedef-decl name='weft_pack_fn' type-id='79e59b0c' id='1937dbc3' />
    <typedef-decl name='weft_provider' type-id='15d95ed1' id='a994b022' />
    <typedef-decl name='weft_registry' type-id='b2c64853' id='2a801ef4' />
    <typedef-decl name='weft_rounding' type-id='2842dbab' id='14fd7ba7' />
    <typedef-decl name='weft_settings' type-id='691ac1a9' id='b33f001e' />
    <typedef-decl name='weft_setup' type-id='a4edaa91' id='d740e974' />
    <typedef-decl name='weft_status' type-id='1edac631' id='647ef825' />
    <typedef-decl name='weft_string' type-id='b80ff3a5' id='ae1bd4b6' />
    <typedef-decl name='weft_task_fn' type-id='7c5064e4' id='ec7f24b7' />
    <typedef-decl name='weft_team_fn' type-id='7c5064e4' id='072c1f6f' />
    <typedef-decl name='weft_tensor' type-id='10721b5d' id='4bc3a7ea' />
    <typedef-decl name='weft_type' type-id='75938edf' id='973c0c6b' />
    <typedef-decl name='weft_wrapper' type-id='8f2841f7' id='1a7dd0e2' />
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee' />
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec' />
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb' />
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938' />
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756' />
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed' />
    <pointer-type-def type-id='288c560a' size-in-bits='64' id='1bf0139c' />
    <pointer-type-def type-id='3de9b577' size-in-bits='64' id='a564b153' />
    <pointer-type-def type-id='2bfe9275' size-in-bits='64' id='c7f0e219' />
    <pointer-type-def type-id='67fb0885' size-in-bits='64' id='8d3d5061' />
    <pointer-type-def type-id='83c986d7' size-in-bits='64' id='ad6f7f93' />
    <pointer-type-def type-id='025931fa' size-in-bits='64' id='61693ffc' />
    <pointer-type-def type-id='d51fbb33' size-in-bits='64' id='25f5ffbf' />
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9' />
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559' />
    <pointer-type-def type-id='9bbd53ef' size-in-bits='64' id='fcc7374b' />
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e' />
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc' />
    <pointer-type-def type-id='10e2f840' size-in-bits='64' id='813c5962' />
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694' />
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a' />
    <pointer-type-def type-id='65d3cef6' size-in-bits='64' id='7665b138' />
    <qualified-type-def type-id='a72d93a3' const='yes' id='16ce5f73' />
    <pointer-type-def type-id='16ce5f73' size-in-bits='64' id='3fe0191b' />
    <qualified-type-def type-id='f6fabd5d' const='yes' id='c136da6d' />
    <pointer-type-def type-id='c136da6d' size-in-bits='64' id='70599dc5' />
    <qualified-type-def type-id='5c08d87a' const='yes' id='9d74d62a' />
    <pointer-type-def type-id='9d74d62a' size-in-bits='64' id='deece200' />
    <pointer-type-def type-id='569f8a06' size-in-bits='64' id='b50c0908' />
    <qualified-type-def type-id='88c0eaea' const='yes' id='52fd07fa' />
    <pointer-type-def type-id='52fd07fa' size-in-bits='64' id='74534c70' />
    <pointer-type-def type-id='74534c70' size-in-bits='64' id='792131ae' />
    <qualified-type-def type-id='111c9763' const='yes' id='bd833933' />
    <pointer-type-def type-id='bd833933' size-in-bits='64' id='6e92e25b' />
    <qualified-type-def type-id='b8f9eb2e' const='yes' id='ae2db67e' />
    <pointer-type-def type-id='ae2db67e' size-in-bits='64' id='85f6063c' />
    <qualified-type-def type-id='85f6063c' const='yes' id='194f8e27' />
    <pointer-type-def type-id='194f8e27' size-in-bits='64' id='e53c9e77' />
    <qualified-type-def type-id='a994b022' const='yes' id='a078a732' />
    <pointer-type-def type-id='a078a732' size-in-bits='64' id='b5ef0ac8' />
    <qualified-type-def type-id='b33f001e' const='yes' id='01644e6e' />
    <pointer-type-def type-id='01644e6e' size-in-bits='64' id='74e7350c' />
    <qualified-type-def type-id='d740e974' const='yes' id='51e7f4a4' />
    <pointer-type-def type-id='51e7f4a4' size-in-bits='64' id='7e25fb8a' />
    <qualified-type-def type-id='4bc3a7ea' const='yes' id='c98bf75a' />
    <pointer-type-def type-id='c98bf75a' size-in-bits='64' id='b7568550' />
    <pointer-type-def type-id='9504f716' size-in-bits='64' id='cae031d8' />
    <pointer-type-def type-id='504bdd6f' size-in-bits='64' id='3ab28313' />
    <qualified-type-def type-id='b7568550' const='yes' id='3a363c63' />
    <pointer-type-def type-id='3a363c63' size-in-bits='64' id='ec60e6eb' />
    <pointer-type-def type-id='e672e5f9' size-in-bits='64' id='b80ff855' />
    <pointer-type-def type-id='7307200f' size-in-bits='64' id='7661aa03' />
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427' />
    <pointer-type-def type-id='a540c3c7' size-in-bits='64' id='dc932c2b' />
    <pointer-type-def type-id='d5403dad' size-in-bits='64' id='20efa001' />
    <pointer-type-def type-id='ca45f235' size-in-bits='64' id='164c5ad9' />
    <pointer-type-def type-id='2aafb56c' size-in-bits='64' id='ac606ede' />
    <pointer-type-def type-id='35722660' size-in-bits='64' id='a3da03e2' />
    <pointer-type-def type-id='cd89c578' size-in-bits='64' id='b20e4cca' />
    <pointer-type-def type-id='35f25fa2' size-in-bits='64' id='a0db7dfc' />
    <pointer-type-def type-id='9b8af265' size-in-bits='64' id='7f36e2b1' />
    <pointer-type-def type-id='60e421cf' size-in-bits='64' id='bafbb103' />
    <pointer-type-def type-id='26904350' size-in-bits='64' id='2b41532a' />
    <pointer-type-def type-id='5e577c91' size-in-bits='64' id='a0977035' />
    <pointer-type-def type-id='8c15f296' size-in-bits='64' id='24e84588' />
    <pointer-type-def type-id='b345acba' size-in-bits='64' id='a5167b74' />
    <pointer-type-def type-id='f6b02d73' size-in-bits='64' id='2adce737' />
    <pointer-type-def type-id='d426203b' size-in-bits='64' id='471d82e7' />
    <pointer-type-def type-id='8e57fb33' size-in-bits='64' id='0e53cfff' />
    <pointer-type-def type-id='90467e72' size-in-bits='64' id='9f9b0de4' />
    <pointer-type-def type-id='e84f626d' size-in-bits='64' id='37338d41' />
    <pointer-type-def type-id='e8f892b3' size-in-bits='64' id='48c2ae5f' />
    <pointer-type-def type-id='6de851af' size-in-bits='64' id='a52eaaab' />
    <pointer-type-def type-id='e26d636d' size-in-bits='64' id='f443bb09' />
    <pointer-type-def type-id='19c5f080' size-in-bits='64' id='03cf3492' />
    <pointer-type-def type-id='f24e32ee' size-in-bits='64' id='b4e7b118' />
    <pointer-type-def type-id='fd80f25c' size-in-bits='64' id='3f56bab6' />
    <pointer-type-def type-id='a2c5b405' size-in-bits='64' id='432abbc9' />
    <pointer-type-def type-id='e96de151' size-in-bits='64' id='09dfd1dd' />
    <pointer-type-def type-id='d070f136' size-in-bits='64' id='82dd62c8' />
    <pointer-type-def type-id='17570ff0' size-in-bits='64' id='74594902' />
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6' />
    <pointer-type-def type-id='52a1e645' size-in-bits='64' id='31987b51' />
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f' />
    <pointer-type-def type-id='7ba4b35c' size-in-bits='64' id='6b218c1e' />
    <pointer-type-def type-id='3d2da192' size-in-bits='64' id='480749ec' />
    <pointer-type-def type-id='0ab15d87' size-in-bits='64' id='ca4c491b' />
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df' />
    <pointer-type-def type-id='a72d93a3' size-in-bits='64' id='a0c4b5a2' />
    <pointer-type-def type-id='1af221fc' size-in-bits='64' id='0bedff39' />
    <pointer-type-def type-id='783bb326' size-in-bits='64' id='3bad4501' />
    <pointer-type-def type-id='98e285ba' size-in-bits='64' id='ea08e7af' />
    <pointer-type-def type-id='f6fabd5d' size-in-bits='64' id='df54cbcc' />
    <pointer-type-def type-id='5c08d87a' size-in-bits='64' id='6457ba01' />
    <pointer-type-def type-id='3478177a' size-in-bits='64' id='f823c5eb' />
    <pointer-type-def type-id='111c9763' size-in-bits='64' id='774f8016' />
    <pointer-type-def type-id='ff6f84dd' size-in-bits='64' id='252610a1' />
    <pointer-type-def type-id='b8f9eb2e' size-in-bits='64' id='feaa6cbd' />
    <pointer-type-def type-id='7df3421d' size-in-bits='64' id='a1002624' />
    <pointer-type-def type-id='1937dbc3' size-in-bits='64' id='bc274090' />
    <pointer-type-def type-id='a994b022' size-in-bits='64' id='b61c6af9' />
    <pointer-type-def type-id='2a801ef4' size-in-bits='64' id='a65e8273' />
    <pointer-type-def type-id='14fd7ba7' size-in-bits='64' id='0bd917e2' />
    <pointer-type-def type-id='d740e974' size-in-bits='64' id='efd4a869' />
    <pointer-type-def type-id='647ef825' size-in-bits='64' id='3945b1e4' />
    <pointer-type-def type-id='ae1bd4b6' size-in-bits='64' id='f2f0f2d5' />
    <pointer-type-def type-id='ec7f24b7' size-in-bits='64' id='6bf3a604' />
    <pointer-type-def type-id='072c1f6f' size-in-bits='64' id='a2010f30' />
    <pointer-type-def type-id='4bc3a7ea' size-in-bits='64' id='f67bec2d' />
    <qualified-type-def type-id='f67bec2d' const='yes' id='ed8ad802' />
    <pointer-type-def type-id='ed8ad802' size-in-bits='64' id='199246f8' />
    <pointer-type-def type-id='973c0c6b' size-in-bits='64' id='90d5abda' />
    <pointer-type-def type-id='1a7dd0e2' size-in-bits='64' id='4f74f42f' />
    <class-decl name='weft_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='b07b9667' />
    <class-decl name='weft_next' is-struct='yes' visibility='default' is-declaration-only='yes' id='5e170add' />
    <class-decl name='weft_node' is-struct='yes' visibility='default' is-declaration-only='yes' id='f91fb940' />
    <class-decl name='weft_registry' is-struct='yes' visibility='default' is-declaration-only='yes' id='b2c64853' />
    <class-decl name='weft_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='691ac1a9' />
    <type-decl name='variadic parameter type' id='2c1145c5' />
    <type-decl name='void' id='48b5725f' />
    <function-decl name='has_weft_call' mangled-name='has_weft_call' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_call'>
      <parameter type-id='a0c4b5a2' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_compiler' mangled-name='has_weft_compiler' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_compiler'>
      <parameter type-id='3bad4501' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_host' mangled-name='has_weft_host' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_host'>
      <parameter type-id='df54cbcc' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_kernel' mangled-name='has_weft_kernel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_kernel'>
      <parameter type-id='6457ba01' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_log_level' mangled-name='has_weft_log_level' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_log_level'>
      <parameter type-id='f823c5eb' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_option' mangled-name='has_weft_option' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_option'>
      <parameter type-id='feaa6cbd' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_origin' mangled-name='has_weft_origin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_origin'>
      <parameter type-id='a1002624' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_provider' mangled-name='has_weft_provider' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_provider'>
      <parameter type-id='b61c6af9' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_rounding' mangled-name='has_weft_rounding' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_rounding'>
      <parameter type-id='0bd917e2' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_setup' mangled-name='has_weft_setup' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_setup'>
      <parameter type-id='efd4a869' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_status' mangled-name='has_weft_status' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_status'>
      <parameter type-id='3945b1e4' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_string' mangled-name='has_weft_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_string'>
      <parameter type-id='f2f0f2d5' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_tensor' mangled-name='has_weft_tensor' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_tensor'>
      <parameter type-id='f67bec2d' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_type' mangled-name='has_weft_type' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_type'>
      <parameter type-id='90d5abda' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='has_weft_wrapper' mangled-name='has_weft_wrapper' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='has_weft_wrapper'>
      <parameter type-id='4f74f42f' />
      <return type-id='48b5725f' />
    </function-decl>
    <function-decl name='weft_provider_entry' mangled-name='weft_provider_entry' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='weft_provider_entry'>
      <return type-id='b5ef0ac8' />
    </function-decl>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='288c560a'>
      <parameter type-id='80f4b756' />
      <parameter is-variadic='yes' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='3de9b577'>
      <parameter type-id='6e92e25b' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='2bfe9275'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='80f4b756' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='67fb0885'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='83c986d7'>
      <parameter type-id='74e7350c' />
      <parameter type-id='80f4b756' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='025931fa'>
      <parameter type-id='7e25fb8a' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='d51fbb33'>
      <parameter type-id='973c0c6b' />
      <return type-id='80f4b756' />
    </function-type>
    <function-type size-in-bits='64' id='9bbd53ef'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='78c01427' />
      <return type-id='13956559' />
    </function-type>
    <function-type size-in-bits='64' id='10e2f840'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='78c01427' />
      <return type-id='bc47ccdc' />
    </function-type>
    <function-type size-in-bits='64' id='65d3cef6'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='78c01427' />
      <return type-id='505bed1a' />
    </function-type>
    <function-type size-in-bits='64' id='569f8a06'>
      <parameter type-id='774f8016' />
      <return type-id='deece200' />
    </function-type>
    <function-type size-in-bits='64' id='9504f716'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <return type-id='b7568550' />
    </function-type>
    <function-type size-in-bits='64' id='504bdd6f'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='b7568550' />
    </function-type>
    <function-type size-in-bits='64' id='cd89c578'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='7df3421d' />
    </function-type>
    <function-type size-in-bits='64' id='35f25fa2'>
      <parameter type-id='70599dc5' />
      <parameter type-id='a65e8273' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='9b8af265'>
      <parameter type-id='74e7350c' />
      <parameter type-id='63e171df' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='60e421cf'>
      <parameter type-id='647ef825' />
      <parameter type-id='80f4b756' />
      <parameter is-variadic='yes' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='26904350'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='973c0c6b' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='973c0c6b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='14fd7ba7' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='79e59b0c'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='5e577c91'>
      <parameter type-id='a0c4b5a2' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='8c15f296'>
      <parameter type-id='a0c4b5a2' />
      <parameter type-id='74534c70' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='b345acba'>
      <parameter type-id='a0c4b5a2' />
      <parameter type-id='74534c70' />
      <parameter type-id='ec60e6eb' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='f6b02d73'>
      <parameter type-id='a0c4b5a2' />
      <parameter type-id='b59d7dce' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='d426203b'>
      <parameter type-id='774f8016' />
      <parameter type-id='80f4b756' />
      <parameter type-id='80f4b756' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='8e57fb33'>
      <parameter type-id='774f8016' />
      <parameter type-id='80f4b756' />
      <parameter type-id='8f92235e' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='bc274090' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='63e171df' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='90467e72'>
      <parameter type-id='774f8016' />
      <parameter type-id='792131ae' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='e84f626d'>
      <parameter type-id='774f8016' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='63e171df' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='e8f892b3'>
      <parameter type-id='774f8016' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='0bedff39' />
      <parameter type-id='973c0c6b' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='6de851af'>
      <parameter type-id='a65e8273' />
      <parameter type-id='80f4b756' />
      <parameter type-id='eaa32e2f' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='e26d636d'>
      <parameter type-id='a65e8273' />
      <parameter type-id='deece200' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='19c5f080'>
      <parameter type-id='efd4a869' />
      <return type-id='647ef825' />
    </function-type>
    <function-type size-in-bits='64' id='f24e32ee'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='973c0c6b' />
    </function-type>
    <function-type size-in-bits='64' id='e672e5f9'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='a6c45d85' />
      <return type-id='a6c45d85' />
    </function-type>
    <function-type size-in-bits='64' id='7307200f'>
      <parameter type-id='3fe0191b' />
      <return type-id='95e97e5e' />
    </function-type>
    <function-type size-in-bits='64' id='a540c3c7'>
      <parameter type-id='6e92e25b' />
      <return type-id='3ff5601b' />
    </function-type>
    <function-type size-in-bits='64' id='d5403dad'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='80f4b756' />
      <parameter type-id='9da381c4' />
      <return type-id='9da381c4' />
    </function-type>
    <function-type size-in-bits='64' id='ca45f235'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='9da381c4' />
    </function-type>
    <function-type size-in-bits='64' id='2aafb56c'>
      <parameter type-id='6e92e25b' />
      <return type-id='b59d7dce' />
    </function-type>
    <function-type size-in-bits='64' id='35722660'>
      <parameter type-id='973c0c6b' />
      <return type-id='b59d7dce' />
    </function-type>
    <function-type size-in-bits='64' id='fd80f25c'>
      <parameter type-id='3fe0191b' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='a2c5b405'>
      <parameter type-id='3fe0191b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='6bf3a604' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='e96de151'>
      <parameter type-id='3fe0191b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='a2010f30' />
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='d070f136'>
      <parameter type-id='7e25fb8a' />
      <parameter type-id='90d5abda' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='17570ff0'>
      <parameter type-id='3478177a' />
      <parameter type-id='80f4b756' />
      <parameter is-variadic='yes' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='7c5064e4'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='65c9a2a8'>
      <parameter type-id='eaa32e2f' />
      <parameter type-id='eaa32e2f' />
      <parameter type-id='b59d7dce' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='52a1e645'>
      <parameter type-id='774f8016' />
      <parameter type-id='b59d7dce' />
      <return type-id='48b5725f' />
    </function-type>
    <function-type size-in-bits='64' id='7ba4b35c'>
      <parameter type-id='3fe0191b' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='eaa32e2f' />
    </function-type>
    <function-type size-in-bits='64' id='3d2da192'>
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='eaa32e2f' />
    </function-type>
    <function-type size-in-bits='64' id='0ab15d87'>
      <parameter type-id='774f8016' />
      <parameter type-id='b59d7dce' />
      <parameter type-id='b59d7dce' />
      <return type-id='eaa32e2f' />
    </function-type>
    <function-type size-in-bits='64' id='ff6f84dd'>
      <parameter type-id='6e92e25b' />
      <parameter type-id='b59d7dce' />
      <return type-id='774f8016' />
    </function-type>
  </abi-instr>
</abi-corpus>
