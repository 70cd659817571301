# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        square: pl.Tile[[16, 16], pl.FP32, pl.Mem.Mat] = pl.tile.load(x, [0, 0], [16, 16], target_memory=pl.Mem.Mat)
        left: pl.Tile[[16, 16], pl.FP32, pl.Mem.Left] = pl.tile.move(square, target_memory=pl.Mem.Left)
        right: pl.Tile[[16, 16], pl.FP32, pl.Mem.Right] = pl.tile.move(square, target_memory=pl.Mem.Right)
        sums: pl.Tile[[16, 16], pl.FP32, pl.Mem.Acc] = pl.tile.matmul(left, right)
        arrived: pl.Tile[[16, 16], pl.FP32, pl.Mem.Vec] = pl.tile.move(sums, target_memory=pl.Mem.Vec)
        grown: pl.Tile[[16, 16], pl.FP32, pl.Mem.Vec] = pl.tile.exp(arrived)
        pl.tile.store(grown, [0, 0], y)
