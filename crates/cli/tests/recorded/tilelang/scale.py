import sys
import tilelang
import tilelang.cpu.language as T


@T.prim_func
def halve(src: T.Tensor((8,), "float32"), dst: T.Tensor((8,), "float32")):
    with T.Kernel(2) as part:
        for i in T.serial(4):
            dst[part * 4 + i] = src[part * 4 + i] * 0.5


configs = {"tl.enable_dump_ir": True, "tl.dump_ir_path": "dump_ir", "tl.emit_line_directives": True}
tilelang.compile(halve, target="c", execution_backend="cython", pass_configs=configs)
