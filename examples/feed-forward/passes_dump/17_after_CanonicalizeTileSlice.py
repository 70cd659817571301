# pypto.program: _jit_feed_forward
import pypto.language as pl

@pl.program
class _jit_feed_forward:
    @pl.function(type=pl.FunctionType.InCore, level=pl.Level.CHIP_DIE, role=pl.Role.SubWorker)
    def down_proj(hidden__rv_v2: pl.Tensor[[64, 1024], pl.FP16], down__ssa_v0: pl.Tensor[[1024, 256], pl.FP16], column__idx_v0: pl.Scalar[pl.INDEX], y__iter_v1: pl.Out[pl.Tensor[[64, 256], pl.FP32]]) -> pl.Tensor[[64, 256], pl.FP32]:
        t__tile: pl.Tile[[64, 128], pl.FP16, pl.Mem.Mat] = pl.tile.load(hidden__rv_v2, [0, 0], [64, 128], [64, 128], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
        t__tile_1: pl.Tile[[128, 128], pl.FP16, pl.Mem.Mat] = pl.tile.load(down__ssa_v0, [0, column__idx_v0], [128, 128], [128, 128], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
        total__tile: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.tile.matmul(t__tile, t__tile_1)
        for depth__idx_v0, (total__iter_v1,) in pl.range(128, 1024, 128, init_values=(total__tile,)):
            weights__tile: pl.Tile[[128, 128], pl.FP16, pl.Mem.Mat] = pl.tile.load(down__ssa_v0, [depth__idx_v0, column__idx_v0], [128, 128], [128, 128], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
            t__tile_2: pl.Tile[[64, 128], pl.FP16, pl.Mem.Mat] = pl.tile.load(hidden__rv_v2, [0, depth__idx_v0], [64, 128], [64, 128], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
            total__tile_1: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.tile.matmul_acc(total__iter_v1, t__tile_2, weights__tile)
            total__rv_v2: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.yield_(total__tile_1)
        y__tile: pl.Tensor[[64, 256], pl.FP32] = pl.tile.store(total__rv_v2, [0, column__idx_v0], y__iter_v1)
        return y__iter_v1
    @pl.function(type=pl.FunctionType.InCore, level=pl.Level.CHIP_DIE, role=pl.Role.SubWorker)
    def gated(gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16], column__idx_v0: pl.Scalar[pl.INDEX], normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16], hidden__iter_v1: pl.Out[pl.Tensor[[64, 1024], pl.FP16]]) -> pl.Tensor[[64, 1024], pl.FP16]:
        pl.func_attr({"split": pl.SplitMode.UP_DOWN})
        t__tile: pl.Tile[[256, 128], pl.FP16, pl.Mem.Mat] = pl.tile.load(gate__ssa_v0, [0, column__idx_v0], [256, 128], [256, 128], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
        normed__ssa_v1_mat: pl.Tile[[64, 256], pl.FP16, pl.Mem.Mat] = pl.tile.load(normed__ssa_v1, [0, 0], [64, 256], [64, 256], target_memory=pl.Mem.Mat, attrs={"__compiler_tensor_to_tile_mat_bridge": True})
        raw__tile_l0_init: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.tile.create([64, 128], dtype=pl.FP32, target_memory=pl.Mem.Acc)
        for raw__tile_l0_ko, (raw__tile_l0_c,) in pl.pipeline(0, 256, 128, stage=2, init_values=(raw__tile_l0_init,)):
            raw__tile_l0_a: pl.Tile[[64, 128], pl.FP16, pl.Mem.Left, pl.TileView(blayout=pl.TileLayout.row_major)] = pl.tile.extract(normed__ssa_v1_mat, 0, raw__tile_l0_ko, [64, 128], target_memory=pl.Mem.Left)
            raw__tile_l0_b: pl.Tile[[128, 128], pl.FP16, pl.Mem.Right] = pl.tile.extract(t__tile, raw__tile_l0_ko, 0, [128, 128], target_memory=pl.Mem.Right)
            if raw__tile_l0_ko == 0:
                raw__tile_l0_c_first: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.tile.matmul(raw__tile_l0_a, raw__tile_l0_b)
                raw__tile_l0_c_phi: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_first)
            else:
                raw__tile_l0_c_acc: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.tile.matmul_acc(raw__tile_l0_c, raw__tile_l0_a, raw__tile_l0_b)
                raw__tile_l0_c_phi: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_acc)
            raw__tile: pl.Tile[[64, 128], pl.FP32, pl.Mem.Acc] = pl.yield_(raw__tile_l0_c_phi)
        t__tile_1: pl.Tile[[64, 128], pl.FP32, pl.Mem.Vec, pl.TileView(blayout=pl.TileLayout.col_major, slayout=pl.TileLayout.row_major)] = pl.tile.neg(raw__tile)
        t__tile_2: pl.Tile[[64, 128], pl.FP32, pl.Mem.Vec, pl.TileView(blayout=pl.TileLayout.col_major, slayout=pl.TileLayout.row_major)] = pl.tile.exp(t__tile_1)
        damping__tile: pl.Tile[[64, 128], pl.FP32, pl.Mem.Vec, pl.TileView(blayout=pl.TileLayout.col_major, slayout=pl.TileLayout.row_major)] = pl.tile.adds(t__tile_2, 1.0)
        t__tile_3: pl.Tile[[64, 128], pl.FP32, pl.Mem.Vec, pl.TileView(blayout=pl.TileLayout.col_major, slayout=pl.TileLayout.row_major)] = pl.tile.div(raw__tile, damping__tile)
        t__tile_4: pl.Tile[[64, 128], pl.FP16, pl.Mem.Vec, pl.TileView(blayout=pl.TileLayout.col_major, slayout=pl.TileLayout.row_major)] = pl.tile.cast(t__tile_3, target_type=pl.FP16, mode='round')
        hidden__tile: pl.Tensor[[64, 1024], pl.FP16] = pl.tile.store(t__tile_4, [0, column__idx_v0], hidden__iter_v1)
        return hidden__iter_v1
    @pl.function(type=pl.FunctionType.InCore, level=pl.Level.CHIP_DIE, role=pl.Role.SubWorker)
    def rms_norm(x__ssa_v0: pl.Tensor[[64, 256], pl.FP32], normed__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP16]]) -> pl.Tensor[[64, 256], pl.FP16]:
        block__ssa_v0: pl.Scalar[pl.INDEX] = pl.tile.get_block_idx()
        rows__tile: pl.Tile[[16, 256], pl.FP32, pl.Mem.Vec] = pl.tile.load(x__ssa_v0, [block__ssa_v0 * 16, 0], [16, 256], [16, 256], target_memory=pl.Mem.Vec)
        t__tile: pl.Tile[[16, 256], pl.FP32, pl.Mem.Vec] = pl.tile.mul(rows__tile, rows__tile)
        tmp_tile: pl.Tile[[16, 256], pl.FP32, pl.Mem.Vec] = pl.tile.create([16, 256], dtype=pl.FP32, target_memory=pl.Mem.Vec)
        t__tile_1: pl.Tile[[16, 1], pl.FP32, pl.Mem.Vec] = pl.tile.row_sum(t__tile, tmp_tile)
        power__tile: pl.Tile[[16, 1], pl.FP32, pl.Mem.Vec] = pl.tile.muls(t__tile_1, 0.00390625)
        t__tile_2: pl.Tile[[16, 1], pl.FP32, pl.Mem.Vec] = pl.tile.adds(power__tile, 9.9999999999999995e-07)
        t__tile_3: pl.Tile[[16, 1], pl.FP32, pl.Mem.Vec] = pl.tile.sqrt(t__tile_2)
        unit__tile: pl.Tile[[16, 256], pl.FP32, pl.Mem.Vec] = pl.tile.row_expand_div(rows__tile, t__tile_3)
        t__tile_4: pl.Tile[[16, 256], pl.FP16, pl.Mem.Vec] = pl.tile.cast(unit__tile, target_type=pl.FP16, mode='round')
        normed__tile: pl.Tensor[[64, 256], pl.FP16] = pl.tile.store(t__tile_4, [block__ssa_v0 * 16, 0], normed__ssa_v0)
        return normed__ssa_v0
    @pl.function(type=pl.FunctionType.Spmd)
    def rms_norm_spmd(self, x__ssa_v0: pl.Tensor[[64, 256], pl.FP32], normed__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP16]]) -> pl.Tensor[[64, 256], pl.FP16]:
        normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16] = self.rms_norm(x__ssa_v0, normed__ssa_v0)
        return normed__ssa_v0
    @pl.function(type=pl.FunctionType.Orchestration, level=pl.Level.CHIP, role=pl.Role.Orchestrator)
    def feed_forward(self, x__ssa_v0: pl.Tensor[[64, 256], pl.FP32], gate__ssa_v0: pl.Tensor[[256, 1024], pl.FP16], down__ssa_v0: pl.Tensor[[1024, 256], pl.FP16], y__ssa_v0: pl.Out[pl.Tensor[[64, 256], pl.FP32]]) -> pl.Tensor[[64, 256], pl.FP32]:
        normed__ssa_v0: pl.Tensor[[64, 256], pl.FP16] = pl.tensor.create([64, 256], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        normed__ssa_v1: pl.Tensor[[64, 256], pl.FP16] = self.rms_norm_spmd(x__ssa_v0, normed__ssa_v0, attrs={"core_num": 4})
        hidden__ssa_v0: pl.Tensor[[64, 1024], pl.FP16] = pl.tensor.create([64, 1024], dtype=pl.FP16, layout=pl.TensorLayout.ND)
        for column__idx_v0, (hidden__iter_v1,) in pl.parallel(0, 1024, 128, init_values=(hidden__ssa_v0,)):
            hidden__ssa_v3: pl.Tensor[[64, 1024], pl.FP16] = self.gated(gate__ssa_v0, column__idx_v0, normed__ssa_v1, hidden__iter_v1)
            hidden__rv_v2: pl.Tensor[[64, 1024], pl.FP16] = pl.yield_(hidden__ssa_v3)
        for column__idx_v0_1, (y__iter_v1,) in pl.parallel(0, 256, 128, init_values=(y__ssa_v0,)):
            y__ssa_v3: pl.Tensor[[64, 256], pl.FP32] = self.down_proj(hidden__rv_v2, down__ssa_v0, column__idx_v0_1, y__iter_v1)
            y__rv_v2: pl.Tensor[[64, 256], pl.FP32] = pl.yield_(y__ssa_v3)
        return y__rv_v2
