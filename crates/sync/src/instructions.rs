//! What each of pto-isa's instructions reads and writes, and on which pipe.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::graph::Pipe;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Fixed(Pipe),
    /// The pipe depends on the memories that it copies between.
    Copy,
    /// It runs on V for a Vec tile, and on MTE2 for a Mat tile.
    Fill,
}

struct Family {
    unit: Unit,
    /// One form for each overload, with a letter for each operand that is a tile or a tensor: `r` is read, `w` is
    /// written, `u` is read and written, and `f` is written in full, whatever its valid shape.
    forms: &'static [&'static str],
    names: &'static str,
}

const VECTOR: Unit = Unit::Fixed(Pipe::V);
const CUBE: Unit = Unit::Fixed(Pipe::M);

const FAMILIES: &[Family] = &[
    Family {
        unit: VECTOR,
        forms: &["wr"],
        names: "TABS TNEG TNOT TRELU TEXP TLOG TSQRT TRECIP TADDS TSUBS TMULS TDIVS TMINS TMAXS TANDS TORS TSHLS TSHRS \
                TFMODS TLRELU TROWEXPAND TCOLEXPAND TCOLMAX TCOLMIN TCOLPROD TPAIRREDUCESUM",
    },
    Family {
        unit: VECTOR,
        forms: &["wrr"],
        names: "TADD TSUB TMUL TDIV TMIN TMAX TAND TOR TSHL TSHR TFMOD TCMP TSUBRELU TADDRELUCONV TSUBRELUCONV \
                TPARTADD TPARTMUL TPARTMAX TPARTMIN TCOLEXPANDADD TCOLEXPANDSUB TCOLEXPANDMUL TCOLEXPANDDIV \
                TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDEXPDIF TGATHERB TCONCAT",
    },
    Family { unit: VECTOR, forms: &["wr", "wrr"], names: "TCMPS TSCATTER" },
    Family { unit: VECTOR, forms: &["wr", "wrf"], names: "TCVT TRSQRT TCOLSUM" },
    Family { unit: VECTOR, forms: &["wrf"], names: "TROWSUM TROWPROD TROWMAX TROWMIN TTRANS TPOWS TREMS TXORS" },
    Family { unit: VECTOR, forms: &["wrf", "wwrf"], names: "TROWARGMAX TROWARGMIN TCOLARGMAX TCOLARGMIN" },
    Family {
        unit: VECTOR,
        forms: &["wrr", "wrrf"],
        names: "TROWEXPANDADD TROWEXPANDSUB TROWEXPANDMUL TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDEXPDIF \
                TSORT32",
    },
    Family { unit: VECTOR, forms: &["wrrf"], names: "TXOR TPRELU TPOW TREM TSELS TADDDEQRELU" },
    Family { unit: VECTOR, forms: &["wrrrf"], names: "TSEL" },
    Family { unit: VECTOR, forms: &["wrrr"], names: "TDEQUANT" },
    Family { unit: VECTOR, forms: &["wr", "wrrf"], names: "TGATHER" },
    Family { unit: VECTOR, forms: &["wr", "wfrr", "wfrrr", "wfrrrr"], names: "TMRGSORT" },
    Family { unit: VECTOR, forms: &["ur"], names: "TAXPY" },
    Family { unit: VECTOR, forms: &["urr"], names: "TFUSEDMULADD TFUSEDMULADDRELU TMULADDDST" },
    Family { unit: VECTOR, forms: &["w"], names: "TTRI" },
    Family { unit: Unit::Fixed(Pipe::S), forms: &["w"], names: "TCI" },
    Family { unit: CUBE, forms: &["wrr"], names: "TMATMUL TGEMV" },
    Family { unit: CUBE, forms: &["urr", "wrrr"], names: "TMATMUL_ACC TGEMV_ACC" },
    Family { unit: CUBE, forms: &["wrrr"], names: "TMATMUL_BIAS TGEMV_BIAS" },
    Family { unit: CUBE, forms: &["wrrrr", "wrrrrr"], names: "TMATMUL_MX TGEMV_MX" },
    Family { unit: Unit::Copy, forms: &["wr"], names: "TLOAD TPREFETCH TSTORE TMOV TEXTRACT TINSERT" },
    Family { unit: Unit::Copy, forms: &["wrr"], names: "TSTORE_FP TMOV_FP TEXTRACT_FP TINSERT_FP" },
    Family { unit: Unit::Fill, forms: &["w"], names: "TEXPANDS" },
    Family { unit: Unit::Fill, forms: &["fr"], names: "TFILLPAD TFILLPAD_INPLACE TFILLPAD_EXPAND" },
];

#[derive(Clone, Copy)]
pub struct Instruction {
    pub name: &'static str,
    pub unit: Unit,
    pub forms: &'static [&'static str],
}

pub fn instruction(name: &str) -> Option<Instruction> {
    static BY_NAME: LazyLock<FxHashMap<&str, Instruction>> = LazyLock::new(|| {
        let mut table = FxHashMap::default();
        for family in FAMILIES {
            for name in family.names.split_whitespace() {
                table.insert(name, Instruction { name, unit: family.unit, forms: family.forms });
            }
        }
        table
    });
    BY_NAME.get(name).copied()
}

pub fn is_pipe_work(name: &str) -> bool {
    matches!(name, "set_flag" | "wait_flag" | "pipe_barrier" | "TPUSH" | "TPOP") || instruction(name).is_some()
}

/// Whether a call of this name may change a verdict. Code that is no kernel has some of these names too.
pub fn may_touch_pipes(name: &str) -> bool {
    let moves_a_tile = matches!(name, "TASSIGN" | "TRESHAPE" | "SetValidShape");
    is_pipe_work(name) || is_exchange(name) || moves_a_tile || matches!(name, "pipe_sync" | "GetValue" | "SetValue")
}

/// Whether it deals with another core.
pub fn is_exchange(name: &str) -> bool {
    matches!(name, "TPUSH" | "TPOP" | "TFREE" | "TPUT" | "TGET" | "TNOTIFY" | "TWAIT")
}

/// None stands for global memory.
pub fn copy_pipe(to: Option<&str>, from: Option<&str>) -> Option<Pipe> {
    Some(match (to, from) {
        (Some(_), None) => Pipe::Mte2,
        (_, Some("Acc")) | (Some("Mat"), Some("Vec")) | (Some("Scaling"), Some("Mat")) => Pipe::Fix,
        (None, Some("Vec" | "Mat")) => Pipe::Mte3,
        (Some("Vec"), Some("Vec")) => Pipe::V,
        (Some("Left" | "Right" | "Bias" | "ScaleLeft" | "ScaleRight"), Some("Mat")) => Pipe::Mte1,
        _ => return None,
    })
}

/// These touch no tile and order no pipe.
pub fn is_scalar_work(name: &str) -> bool {
    const NAMES: &str = "dcci dsb set_mask_norm set_mask_count set_vector_mask set_atomic_none set_ffts_base_addr \
                         set_st_atomic_cfg st_atomic ld_dev st_dev get_sys_cnt from_u64 to_u64 sqrt exp abs";
    NAMES.split_whitespace().any(|known| known == name)
}

/// These give the same number each time.
pub fn is_core_identity(name: &str) -> bool {
    const NAMES: &str = "get_block_idx get_block_num get_subblockid get_subblockdim get_sub_block_id get_coreid";
    NAMES.split_whitespace().any(|known| known == name)
}
