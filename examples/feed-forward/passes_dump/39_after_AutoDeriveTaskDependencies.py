# pypto.program: _jit_feed_forward
import pypto.language as pl

@pl.program
class _jit_feed_forward:
    @pl.function(type=pl.FunctionType.AIC, level=pl.Level.AIC, role=pl.Role.SubWorker)
    def down_proj(hidden__rv_v2: pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 131072)], down__ssa_v0: pl.Tensor[[1024, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 524288)], column__idx_v0: pl.Scalar[pl.INDEX], y__iter_v1: pl.Out[pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 65536)]]) -> pl.Tensor[[64, 256], pl.FP32]:
        mem_mat_3: pl.Ptr = pl.tile.alloc(pl.Mem.Mat, 16384)
        mem_mat_4: pl.Ptr = pl.tile.alloc(pl.Mem.Mat, 32768)
        mem_left_5: pl.Ptr = pl.tile.alloc(pl.Mem.Left, 16384)
        mem_right_6: pl.Ptr = pl.tile.alloc(pl.Mem.Right, 32768)
        mem_acc_7: pl.Ptr = pl.tile.alloc(pl.Mem.Acc, 32768)
        t__tile: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_mat_3, pl.const(0, pl.INT64), 16384), pl.Mem.Mat] = pl.tile.load(hidden__rv_v2, [0, 0], [64, 128], [64, 128], target_memory=pl.Mem.Mat)
        t__tile_1: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_mat_4, pl.const(16384, pl.INT64), 32768), pl.Mem.Mat] = pl.tile.load(down__ssa_v0, [0, column__idx_v0], [128, 128], [128, 128], target_memory=pl.Mem.Mat)
        t__tile_Left: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_left_5, pl.const(0, pl.INT64), 16384), pl.Mem.Left] = pl.tile.move(t__tile, target_memory=pl.Mem.Left)
        t__tile_Right: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_right_6, pl.const(0, pl.INT64), 32768), pl.Mem.Right] = pl.tile.move(t__tile_1, target_memory=pl.Mem.Right)
        total__tile: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_7, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul(t__tile_Left, t__tile_Right)
        for depth__idx_v0, (total__iter_v1,) in pl.range(128, 1024, 128, init_values=(total__tile,)):
            weights__tile: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_mat_4, pl.const(16384, pl.INT64), 32768), pl.Mem.Mat] = pl.tile.load(down__ssa_v0, [depth__idx_v0, column__idx_v0], [128, 128], [128, 128], target_memory=pl.Mem.Mat)
            t__tile_2: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_mat_3, pl.const(0, pl.INT64), 16384), pl.Mem.Mat] = pl.tile.load(hidden__rv_v2, [0, depth__idx_v0], [64, 128], [64, 128], target_memory=pl.Mem.Mat)
            t__tile_Left_1: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_left_5, pl.const(0, pl.INT64), 16384), pl.Mem.Left] = pl.tile.move(t__tile_2, target_memory=pl.Mem.Left)
            weights__tile_Right: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_right_6, pl.const(0, pl.INT64), 32768), pl.Mem.Right] = pl.tile.move(weights__tile, target_memory=pl.Mem.Right)
            total__tile_1: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_7, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul_acc(total__iter_v1, t__tile_Left_1, weights__tile_Right)
            total__rv_v2: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_7, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(total__tile_1)
        y__tile: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 65536)] = pl.tile.store(total__rv_v2, [0, column__idx_v0], y__iter_v1)
        return y__iter_v1
    @pl.function(type=pl.FunctionType.AIC, level=pl.Level.AIC, role=pl.Role.SubWorker)
    def gated_aic(gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 524288)], column__idx_v0: pl.Scalar[pl.INDEX], normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)], hidden__iter_v1: pl.Out[pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 131072)]], __gm_pipe_buffer: pl.Out[pl.Tensor[[1], pl.FP32, pl.MemRef("mem_ddr_3", pl.const(0, pl.INT64), 4)]]):
        pl.func_attr({"split_aiv": True, "split": pl.SplitMode.UP_DOWN})
        mem_mat_4: pl.Ptr = pl.tile.alloc(pl.Mem.Mat, 65536)
        mem_mat_5: pl.Ptr = pl.tile.alloc(pl.Mem.Mat, 32768)
        mem_acc_6: pl.Ptr = pl.tile.alloc(pl.Mem.Acc, 32768)
        mem_left_7: pl.Ptr = pl.tile.alloc(pl.Mem.Left, 16384)
        mem_right_8: pl.Ptr = pl.tile.alloc(pl.Mem.Right, 32768)
        mem_left_9: pl.Ptr = pl.tile.alloc(pl.Mem.Left, 16384)
        mem_right_10: pl.Ptr = pl.tile.alloc(pl.Mem.Right, 32768)
        gated_c2v_slot_buffer_import: pl.Scalar[pl.INT32] = pl.system.import_peer_buffer(name='gated_c2v_slot_buffer', peer_func='gated_aiv')
        pl.system.aic_initialize_pipe(gated_c2v_slot_buffer_import, pl.const(0, pl.INT32), dir_mask=1, slot_size=32768, slot_num=2)
        t__tile: pl.Tile[[256, 128], pl.FP16, pl.MemRef(mem_mat_4, pl.const(0, pl.INT64), 65536), pl.Mem.Mat] = pl.tile.load(gate__ssa_v0, [0, column__idx_v0], [256, 128], [256, 128], target_memory=pl.Mem.Mat)
        normed__ssa_v1_mat: pl.Tile[[64, 256], pl.FP16, pl.MemRef(mem_mat_5, pl.const(65536, pl.INT64), 32768), pl.Mem.Mat] = pl.tile.load(normed__ssa_v1, [0, 0], [64, 256], [64, 256], target_memory=pl.Mem.Mat)
        raw__tile_l0_init: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.create([64, 128], dtype=pl.FP32, target_memory=pl.Mem.Acc)
        for raw__tile_l0_ko, (raw__tile_l0_c,) in pl.range(0, 256, 256, init_values=(raw__tile_l0_init,)):
            raw__tile_l0_a: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_left_7, pl.const(0, pl.INT64), 16384), pl.Mem.Left, pl.TileView(blayout=pl.TileLayout.row_major)] = pl.tile.extract(normed__ssa_v1_mat, 0, raw__tile_l0_ko, [64, 128], target_memory=pl.Mem.Left)
            raw__tile_l0_b: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_right_8, pl.const(32768, pl.INT64), 32768), pl.Mem.Right] = pl.tile.extract(t__tile, raw__tile_l0_ko, 0, [128, 128], target_memory=pl.Mem.Right)
            raw__tile_l0_a_1: pl.Tile[[64, 128], pl.FP16, pl.MemRef(mem_left_9, pl.const(16384, pl.INT64), 16384), pl.Mem.Left, pl.TileView(blayout=pl.TileLayout.row_major)] = pl.tile.extract(normed__ssa_v1_mat, 0, raw__tile_l0_ko + 128, [64, 128], target_memory=pl.Mem.Left)
            raw__tile_l0_b_1: pl.Tile[[128, 128], pl.FP16, pl.MemRef(mem_right_10, pl.const(0, pl.INT64), 32768), pl.Mem.Right] = pl.tile.extract(t__tile, raw__tile_l0_ko + 128, 0, [128, 128], target_memory=pl.Mem.Right)
            if raw__tile_l0_ko == 0:
                raw__tile_l0_c_first: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul(raw__tile_l0_a, raw__tile_l0_b)
                raw__tile_l0_c_phi: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_first)
            else:
                raw__tile_l0_c_acc: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul_acc(raw__tile_l0_c, raw__tile_l0_a, raw__tile_l0_b)
                raw__tile_l0_c_phi: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_acc)
            if raw__tile_l0_ko + 128 == 0:
                raw__tile_l0_c_first_1: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul(raw__tile_l0_a_1, raw__tile_l0_b_1)
                raw__tile_l0_c_phi_1: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_first_1)
            else:
                raw__tile_l0_c_acc_1: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.tile.matmul_acc(raw__tile_l0_c_phi, raw__tile_l0_a_1, raw__tile_l0_b_1)
                raw__tile_l0_c_phi_1: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_acc_1)
            raw__tile: pl.Tile[[64, 128], pl.FP32, pl.MemRef(mem_acc_6, pl.const(0, pl.INT64), 32768), pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_phi_1)
        pl.tile.tpush_to_aiv(raw__tile, split=1)
    @pl.function(type=pl.FunctionType.AIV, level=pl.Level.AIV, role=pl.Role.SubWorker)
    def gated_aiv(gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 524288)], column__idx_v0: pl.Scalar[pl.INDEX], normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)], hidden__iter_v1: pl.Out[pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 131072)]], __gm_pipe_buffer: pl.Out[pl.Tensor[[1], pl.FP32, pl.MemRef("mem_ddr_3", pl.const(0, pl.INT64), 4)]]) -> pl.Tensor[[64, 1024], pl.FP16]:
        pl.func_attr({"split_aiv": True, "split": pl.SplitMode.UP_DOWN, "dual_aiv_dispatch": True})
        mem_vec_4: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 16384)
        subblock_idx: pl.Scalar[pl.INDEX] = pl.tile.get_subblock_idx()
        gated_c2v_slot_buffer: pl.Scalar[pl.INT32] = pl.system.reserve_buffer(name='gated_c2v_slot_buffer', size=65536, base=0)
        pl.system.aiv_initialize_pipe(gated_c2v_slot_buffer, pl.const(0, pl.INT32), dir_mask=1, slot_size=32768, slot_num=2)
        raw__tile_Vec: pl.Tile[[32, 128], pl.FP32, pl.Mem.Vec] = pl.tile.tpop_from_aic(split=1)
        t__tile: pl.Tile[[32, 128], pl.FP32, pl.MemRef(mem_vec_4, pl.const(65536, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.neg(raw__tile_Vec)
        t__tile_1: pl.Tile[[32, 128], pl.FP32, pl.MemRef(mem_vec_4, pl.const(65536, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.exp(t__tile)
        damping__tile: pl.Tile[[32, 128], pl.FP32, pl.MemRef(mem_vec_4, pl.const(65536, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.adds(t__tile_1, 1.0)
        t__tile_2: pl.Tile[[32, 128], pl.FP32, pl.MemRef(mem_vec_4, pl.const(65536, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.div(raw__tile_Vec, damping__tile)
        pl.system.tfree_to_aic(raw__tile_Vec, split=1)
        t__tile_3: pl.Tile[[32, 128], pl.FP16, pl.MemRef(mem_vec_4, pl.const(65536, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.cast(t__tile_2, target_type=pl.FP16, mode='round')
        hidden__tile: pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 131072)] = pl.tile.store(t__tile_3, [0 + subblock_idx * 32, column__idx_v0], hidden__iter_v1)
        return hidden__iter_v1
    @pl.function(type=pl.FunctionType.Group, level=pl.Level.CORE_GROUP, role=pl.Role.SubWorker)
    def gated(gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 524288)], column__idx_v0: pl.Scalar[pl.INDEX], normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)], hidden__iter_v1: pl.Out[pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 131072)]], __gm_pipe_buffer: pl.Out[pl.Tensor[[1], pl.FP32, pl.MemRef("mem_ddr_3", pl.const(0, pl.INT64), 4)]]) -> pl.Tensor[[64, 1024], pl.FP16]:
        pl.func_attr({"split": pl.SplitMode.UP_DOWN, "split_aiv": True})
        self.gated_aic(gate__ssa_v0, column__idx_v0, normed__ssa_v1, hidden__iter_v1, __gm_pipe_buffer, attrs={"arg_directions": [pl.adir.input, pl.adir.scalar, pl.adir.input, pl.adir.output_existing, pl.adir.output_existing]})
        self.gated_aiv(gate__ssa_v0, column__idx_v0, normed__ssa_v1, hidden__iter_v1, __gm_pipe_buffer, attrs={"arg_directions": [pl.adir.input, pl.adir.scalar, pl.adir.input, pl.adir.inout, pl.adir.inout]})
        return hidden__iter_v1
    @pl.function(type=pl.FunctionType.AIV, level=pl.Level.AIV, role=pl.Role.SubWorker)
    def rms_norm(x__ssa_v0: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 65536)], normed__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)]]) -> pl.Tensor[[64, 256], pl.FP16]:
        mem_vec_2: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 16384)
        mem_vec_3: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 16384)
        mem_vec_4: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 16384)
        mem_vec_5: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 64)
        block__ssa_v0: pl.Scalar[pl.INDEX] = pl.tile.get_block_idx()
        rows__tile: pl.Tile[[16, 256], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.load(x__ssa_v0, [block__ssa_v0 * 16, 0], [16, 256], [16, 256], target_memory=pl.Mem.Vec)
        t__tile: pl.Tile[[16, 256], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.mul(rows__tile, rows__tile)
        tmp_tile: pl.Tile[[16, 256], pl.FP32, pl.MemRef(mem_vec_4, pl.const(32768, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.create([16, 256], dtype=pl.FP32, target_memory=pl.Mem.Vec)
        t__tile_1: pl.Tile[[16, 1], pl.FP32, pl.MemRef(mem_vec_5, pl.const(49152, pl.INT64), 64), pl.Mem.Vec] = pl.tile.row_sum(t__tile, tmp_tile)
        power__rm_a0_tmp_v0: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_5, pl.const(49152, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(t__tile_1, [1, 16])
        power__row_major_tmp_v1: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.muls(power__rm_a0_tmp_v0, 0.00390625)
        power__tile: pl.Tile[[16, 1], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(power__row_major_tmp_v1, [16, 1])
        t__rm_a0_tmp_v2: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(power__tile, [1, 16])
        t__row_major_tmp_v3: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.adds(t__rm_a0_tmp_v2, 9.9999999999999995e-07)
        t__tile_2: pl.Tile[[16, 1], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(t__row_major_tmp_v3, [16, 1])
        t__rm_a0_tmp_v4: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(t__tile_2, [1, 16])
        t__row_major_tmp_v5: pl.Tile[[1, 16], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.sqrt(t__rm_a0_tmp_v4)
        t__tile_3: pl.Tile[[16, 1], pl.FP32, pl.MemRef(mem_vec_3, pl.const(16384, pl.INT64), 64), pl.Mem.Vec] = pl.tile.reshape(t__row_major_tmp_v5, [16, 1])
        unit__tile: pl.Tile[[16, 256], pl.FP32, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.row_expand_div(rows__tile, t__tile_3)
        t__tile_4: pl.Tile[[16, 256], pl.FP16, pl.MemRef(mem_vec_2, pl.const(0, pl.INT64), 16384), pl.Mem.Vec] = pl.tile.cast(unit__tile, target_type=pl.FP16, mode='round')
        normed__tile: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)] = pl.tile.store(t__tile_4, [block__ssa_v0 * 16, 0], normed__ssa_v0)
        return normed__ssa_v0
    @pl.function(type=pl.FunctionType.Spmd)
    def rms_norm_spmd(self, x__ssa_v0: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 65536)], normed__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 32768)]]) -> pl.Tensor[[64, 256], pl.FP16]:
        normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 32768)] = self.rms_norm(x__ssa_v0, normed__ssa_v0, attrs={"arg_directions": [pl.adir.input, pl.adir.output_existing]})
        return normed__ssa_v0
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def feed_forward(self, x__ssa_v0: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_0", pl.const(0, pl.INT64), 65536)], gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16, pl.MemRef("mem_ddr_1", pl.const(0, pl.INT64), 524288)], down__ssa_v0: pl.Tensor[[1024, 256], pl.FP16, pl.MemRef("mem_ddr_2", pl.const(0, pl.INT64), 524288)], y__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_3", pl.const(0, pl.INT64), 65536)]]) -> pl.Tensor[[64, 256], pl.FP32]:
        normed__ssa_v0: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_4", pl.const(0, pl.INT64), 32768)] = pl.tensor.create([64, 256], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16, pl.MemRef("mem_ddr_5", pl.const(0, pl.INT64), 32768)] = self.rms_norm_spmd(x__ssa_v0, normed__ssa_v0, attrs={"arg_directions": [pl.adir.input, pl.adir.output_existing], "core_num": 4})
        hidden__ssa_v0: pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_6", pl.const(0, pl.INT64), 131072)] = pl.tensor.create([64, 1024], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        for column__idx_v0, (hidden__iter_v1,) in pl.parallel(0, 1024, 128, init_values=(hidden__ssa_v0,)):
            gm_pipe_buffer_0: pl.Tensor[[1], pl.FP32, pl.MemRef("mem_ddr_7", pl.const(0, pl.INT64), 4)] = pl.tensor.create([1], dtype=pl.FP32, layout=pl.TensorLayout.ND, manual_dep=True)
            hidden__ssa_v3: pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_8", pl.const(0, pl.INT64), 131072)] = self.gated(gate__ssa_v0, column__idx_v0, normed__ssa_v1, hidden__iter_v1, gm_pipe_buffer_0, attrs={"arg_directions": [pl.adir.input, pl.adir.scalar, pl.adir.input, pl.adir.output_existing, pl.adir.output_existing]})
            hidden__rv_v2: pl.Tensor[[64, 1024], pl.FP16, pl.MemRef("mem_ddr_9", pl.const(0, pl.INT64), 131072)] = pl.yield_(hidden__ssa_v3)
        for column__idx_v0_1, (y__iter_v1,) in pl.parallel(0, 256, 128, init_values=(y__ssa_v0,)):
            y__ssa_v3: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_10", pl.const(0, pl.INT64), 65536)] = self.down_proj(hidden__rv_v2, down__ssa_v0, column__idx_v0_1, y__iter_v1, attrs={"arg_directions": [pl.adir.input, pl.adir.input, pl.adir.scalar, pl.adir.output_existing]})
            y__rv_v2: pl.Tensor[[64, 256], pl.FP32, pl.MemRef("mem_ddr_11", pl.const(0, pl.INT64), 65536)] = pl.yield_(y__ssa_v3)
        return y__rv_v2
