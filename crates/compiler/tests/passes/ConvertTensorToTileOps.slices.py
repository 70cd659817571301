# pypto.program: Case
import pypto.language as pl


@pl.program
class Case:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: pl.Tensor[[16, 64], pl.FP32], y: pl.Out[pl.Tensor[[16, 64], pl.FP32]]):
        top = pl.tensor.slice(x, [8, 64], [0, 0])
        sums = pl.tensor.row_sum(top)
        is_positive = pl.tensor.cmp(top, 0.0, cmp_type="gt")
        pl.tensor.assemble(y, pl.tensor.row_expand_mul(is_positive, sums), [8, 0])
