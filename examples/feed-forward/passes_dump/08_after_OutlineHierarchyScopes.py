# pypto.program: _jit_feed_forward
import pypto.language as pl

@pl.program
class _jit_feed_forward:
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def feed_forward(self, x__ssa_v0: pl.Tensor[[64, 256], pl.FP32], gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16], down__ssa_v0: pl.Tensor[[1024, 256], pl.FP16], y__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP32]]) -> pl.Tensor[[64, 256], pl.FP32]:
        normed__ssa_v0: pl.Tensor[[64, 256], pl.FP16] = pl.tensor.create([64, 256], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        for block__ssa_v0 in pl.spmd(4, name_hint="rms_norm_spmd"):
            rows__ssa_v0: pl.Tensor[[16, 256], pl.FP32] = pl.tensor.slice(x__ssa_v0, [16, 256], [block__ssa_v0 * 16, 0])
            t__tmp_v0: pl.Tensor[[16, 256], pl.FP32] = pl.tensor.mul(rows__ssa_v0, rows__ssa_v0)
            t__tmp_v1: pl.Tensor[[16, 1], pl.FP32] = pl.tensor.row_sum(t__tmp_v0)
            power__ssa_v0: pl.Tensor[[16, 1], pl.FP32] = pl.tensor.muls(t__tmp_v1, 0.00390625)
            t__tmp_v2: pl.Tensor[[16, 1], pl.FP32] = pl.tensor.adds(power__ssa_v0, 9.9999999999999995e-07)
            t__tmp_v3: pl.Tensor[[16, 1], pl.FP32] = pl.tensor.sqrt(t__tmp_v2)
            unit__ssa_v0: pl.Tensor[[16, 256], pl.FP32] = pl.tensor.row_expand_div(rows__ssa_v0, t__tmp_v3)
            t__tmp_v4: pl.Tensor[[16, 256], pl.FP16] = pl.tensor.cast(unit__ssa_v0, target_type=pl.FP16, mode='round')
            normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16] = pl.tensor.assemble(normed__ssa_v0, t__tmp_v4, [block__ssa_v0 * 16, 0])
        hidden__ssa_v0: pl.Tensor[[64, 1024], pl.FP16] = pl.tensor.create([64, 1024], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        for column__idx_v0, (hidden__iter_v1,) in pl.parallel(0, 1024, 128, init_values=(hidden__ssa_v0,)):
            with pl.at(level=pl.Level.CORE_GROUP, optimizations=[pl.split(pl.SplitMode.UP_DOWN)], name_hint="gated"):
                t__tmp_v5: pl.Tensor[[256, 128], pl.FP16] = pl.tensor.slice(gate__ssa_v0, [256, 128], [0, column__idx_v0])
                raw__ssa_v0: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.matmul(normed__ssa_v1, t__tmp_v5, a_trans=False, b_trans=False, c_matrix_nz=False, out_dtype=pl.FP32)
                t__tmp_v6: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.neg(raw__ssa_v0)
                t__tmp_v7: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.exp(t__tmp_v6)
                damping__ssa_v0: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.adds(t__tmp_v7, 1.0)
                t__tmp_v8: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.div(raw__ssa_v0, damping__ssa_v0)
                t__tmp_v9: pl.Tensor[[64, 128], pl.FP16] = pl.tensor.cast(t__tmp_v8, target_type=pl.FP16, mode='round')
                hidden__ssa_v3: pl.Tensor[[64, 1024], pl.FP16] = pl.tensor.assemble(hidden__iter_v1, t__tmp_v9, [0, column__idx_v0])
            hidden__rv_v2: pl.Tensor[[64, 1024], pl.FP16] = pl.yield_(hidden__ssa_v3)
        for column__idx_v0_1, (y__iter_v1,) in pl.parallel(0, 256, 128, init_values=(y__ssa_v0,)):
            with pl.at(level=pl.Level.CORE_GROUP, name_hint="down_proj"):
                t__tmp_v10: pl.Tensor[[64, 128], pl.FP16] = pl.tensor.slice(hidden__rv_v2, [64, 128], [0, 0])
                t__tmp_v11: pl.Tensor[[128, 128], pl.FP16] = pl.tensor.slice(down__ssa_v0, [128, 128], [0, column__idx_v0_1])
                total__ssa_v0: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.matmul(t__tmp_v10, t__tmp_v11, a_trans=False, b_trans=False, c_matrix_nz=False, out_dtype=pl.FP32)
                for depth__idx_v0, (total__iter_v1,) in pl.range(128, 1024, 128, init_values=(total__ssa_v0,)):
                    weights__ssa_v0: pl.Tensor[[128, 128], pl.FP16] = pl.tensor.slice(down__ssa_v0, [128, 128], [depth__idx_v0, column__idx_v0_1])
                    t__tmp_v12: pl.Tensor[[64, 128], pl.FP16] = pl.tensor.slice(hidden__rv_v2, [64, 128], [0, depth__idx_v0])
                    total__ssa_v3: pl.Tensor[[64, 128], pl.FP32] = pl.tensor.matmul_acc(total__iter_v1, t__tmp_v12, weights__ssa_v0, a_trans=False, b_trans=False)
                    total__rv_v2: pl.Tensor[[64, 128], pl.FP32] = pl.yield_(total__ssa_v3)
                y__ssa_v3: pl.Tensor[[64, 256], pl.FP32] = pl.tensor.assemble(y__iter_v1, total__rv_v2, [0, column__idx_v0_1])
            y__rv_v2: pl.Tensor[[64, 256], pl.FP32] = pl.yield_(y__ssa_v3)
        return y__rv_v2
