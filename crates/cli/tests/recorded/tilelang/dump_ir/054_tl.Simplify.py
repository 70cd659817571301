# from tvm.script import ir as I
# from tvm.script import tirx as T

@I.ir_module
class Module:
    @T.prim_func
    def halve(self_handle: T.handle, args: T.handle, num_args: T.int32, result: T.handle("void", "global")) -> T.int32:
        T.func_attr({"calling_conv": 1, "global_symbol": "__tvm_ffi_halve", "target": T.target({"keys": ["cpu"], "kind": "c", "tag": ""}), "tirx.is_entry_func": True, "tl.has_tma": T.bool(False), "tl.readonly_param_indices": [0, 1]})
        assert num_args == 2, ("RuntimeError", ["halve: num_args should be 2"])
        assert not T.isnullptr(args), ("RuntimeError", ["halve: args pointer is NULL"])
        src_handle_type_index: T.int32 = T.tvm_struct_get(args, 0, 13, "int32")
        assert src_handle_type_index == 0 or src_handle_type_index == 4 or src_handle_type_index == 7 or 64 <= src_handle_type_index, ("RuntimeError", ["kernel halve input src expected pointer or tensor handle"])
        dst_handle_type_index: T.int32 = T.tvm_struct_get(args, 1, 13, "int32")
        assert dst_handle_type_index == 0 or dst_handle_type_index == 4 or dst_handle_type_index == 7 or 64 <= dst_handle_type_index, ("RuntimeError", ["kernel halve input dst expected pointer or tensor handle"])
        src_handle: T.handle = T.Select(src_handle_type_index == 70, T.handle_add_byte_offset(T.tvm_struct_get(args, 0, 15, "handle"), 24), T.tvm_struct_get(args, 0, 15, "handle"))
        dst_handle: T.handle = T.Select(dst_handle_type_index == 70, T.handle_add_byte_offset(T.tvm_struct_get(args, 1, 15, "handle"), 24), T.tvm_struct_get(args, 1, 15, "handle"))
        halve_src_is_null: T.bool = T.isnullptr(src_handle)
        assert not halve_src_is_null, ("RuntimeError", ["halve.src is expected to have non-NULL pointer"])
        halve_dst_is_null: T.bool = T.isnullptr(dst_handle)
        assert not halve_dst_is_null, ("RuntimeError", ["halve.dst is expected to have non-NULL pointer"])
        halve_src_shape: T.handle("int64", "global") = T.tvm_struct_get(src_handle, 0, 2, "handle")
        halve_src_shape_1 = T.decl_buffer((1,), "int64", data=halve_src_shape)
        halve_dst_shape: T.handle("int64", "global") = T.tvm_struct_get(dst_handle, 0, 2, "handle")
        halve_dst_shape_1 = T.decl_buffer((1,), "int64", data=halve_dst_shape)
        assert T.tvm_struct_get(src_handle, 0, 4, "int32") == 1, ("RuntimeError", ["kernel halve input src ndim mismatch, expected 1"])
        halve_src_strides: T.handle("int64", "global") = T.tvm_struct_get(src_handle, 0, 3, "handle")
        halve_src_strides_1 = T.decl_buffer((1,), "int64", data=halve_src_strides)
        dev_id: T.int32 = T.tvm_struct_get(src_handle, 0, 9, "int32")
        src: T.handle("float32", "global") = T.tvm_struct_get(src_handle, 0, 1, "handle")
        T.attr(src, "storage_alignment", 64)
        assert T.tvm_struct_get(dst_handle, 0, 4, "int32") == 1, ("RuntimeError", ["kernel halve input dst ndim mismatch, expected 1"])
        halve_dst_strides: T.handle("int64", "global") = T.tvm_struct_get(dst_handle, 0, 3, "handle")
        halve_dst_strides_1 = T.decl_buffer((1,), "int64", data=halve_dst_strides)
        dst: T.handle("float32", "global") = T.tvm_struct_get(dst_handle, 0, 1, "handle")
        T.attr(dst, "storage_alignment", 64)
        T.attr("default", "device_id", dev_id)
        T.attr("default", "device_type", 1)
        assert T.tvm_struct_get(src_handle, 0, 5, "uint8") == T.uint8(2) and T.tvm_struct_get(src_handle, 0, 6, "uint8") == T.uint8(32) and T.tvm_struct_get(src_handle, 0, 7, "uint16") == T.uint16(1), ("RuntimeError", ["kernel halve input src dtype mismatch, expected float32"])
        assert T.Cast("int32", halve_src_shape_1[0]) == 8, ("RuntimeError", ["kernel halve input src shape[0] violates packed ABI constraint"])
        assert T.if_then_else(T.isnullptr(halve_src_strides), 1, T.Cast("int32", halve_src_strides_1[0])) == 1, ("RuntimeError", ["kernel halve input src strides[0] violates packed ABI constraint"])
        assert T.uint64(0) == T.tvm_struct_get(src_handle, 0, 8, "uint64"), ("RuntimeError", ["kernel halve input src byte_offset violates packed ABI constraint"])
        assert T.tvm_struct_get(src_handle, 0, 10, "int32") == 1, ("RuntimeError", ["kernel halve input src device_type mismatch, expected cpu"])
        assert not T.isnullptr(src), ("RuntimeError", ["kernel halve input src data pointer is NULL"])
        assert T.tvm_struct_get(dst_handle, 0, 5, "uint8") == T.uint8(2) and T.tvm_struct_get(dst_handle, 0, 6, "uint8") == T.uint8(32) and T.tvm_struct_get(dst_handle, 0, 7, "uint16") == T.uint16(1), ("RuntimeError", ["kernel halve input dst dtype mismatch, expected float32"])
        assert T.Cast("int32", halve_dst_shape_1[0]) == 8, ("RuntimeError", ["kernel halve input dst shape[0] violates packed ABI constraint"])
        assert T.if_then_else(T.isnullptr(halve_dst_strides), 1, T.Cast("int32", halve_dst_strides_1[0])) == 1, ("RuntimeError", ["kernel halve input dst strides[0] violates packed ABI constraint"])
        assert T.uint64(0) == T.tvm_struct_get(dst_handle, 0, 8, "uint64"), ("RuntimeError", ["kernel halve input dst byte_offset violates packed ABI constraint"])
        assert T.tvm_struct_get(dst_handle, 0, 9, "int32") == T.tvm_struct_get(src_handle, 0, 9, "int32"), ("RuntimeError", ["kernel halve input dst device_id violates packed ABI constraint"])
        assert T.tvm_struct_get(dst_handle, 0, 10, "int32") == 1, ("RuntimeError", ["kernel halve input dst device_type mismatch, expected cpu"])
        assert not T.isnullptr(dst), ("RuntimeError", ["kernel halve input dst data pointer is NULL"])
        src_1 = T.decl_buffer((8,), data=src, strides=(1,))
        dst_1 = T.decl_buffer((8,), data=dst, strides=(1,))
        with T.attr(0, "compute_scope", "halve_compute_"):
            kernel_error_code: T.int32 = Module.halve_kernel(dst, src)
            assert kernel_error_code == 0, ("RuntimeError", ["Error executing compute kernel"])
        return 0

    @T.prim_func(private=True)
    def halve_kernel(dst: T.handle("float32", "global"), src: T.handle("float32", "global")) -> T.int32:
        T.func_attr({"target": T.target({"keys": ["cpu"], "kind": "c", "tag": ""}), "tirx.is_global_func": True, "tirx.noalias": True, "tl.non_restrict_params": [], "tl.readonly_param_indices": [1]})
        src_1 = T.decl_buffer((8,), data=src)
        dst_1 = T.decl_buffer((8,), data=dst)
        for bx, i in T.grid(2, 4):
            dst_1[bx * 4 + i] = src_1[bx * 4 + i] * T.float32(0.5)
        return 0