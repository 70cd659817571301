//! Which operations may stand on the host, where tasks are submitted, on a core, and on a vector lane.

use tilescope_ir::ops::{CoreQuery, Op};
use tilescope_ir::{DataType, Level, Placement, Type};
use tilescope_model::{Code, Space};

use super::{Application, Verdict, refuse};
use crate::check::provenance::Lanes;

fn misplaced(message: impl Into<String>, remedy: &str) -> Verdict {
    refuse(Code::MisplacedOperation, message, remedy)
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    let asks_world_size = matches!(application.op, Op::Query(query) if query.what == CoreQuery::WorldSize);
    match application.placement {
        Placement::Host | Placement::Unknown => Ok(()),
        // It has been reported, and where it may stand is not known.
        _ if matches!(application.op, Op::Opaque(_)) => Ok(()),
        _ if asks_world_size => misplaced("Only the host knows `pld.world_size()`.", "Pass it down as a scalar."),
        Placement::Control => off_the_cores(application),
        Placement::Core => on_a_core(application).and_then(|()| on_the_lanes(application)),
    }
}

fn off_the_cores(application: &Application) -> Verdict {
    let function = application.function;
    let inside = "Put it under `with pl.at(level=pl.Level.CORE_GROUP):`, or in a `@pl.jit.incore` function.";
    let on_tiles =
        application.op.level(application.result.map(|result| function.ty(result)), function) == Some(Level::Tile);
    let is_allowed = match application.op {
        Op::Assemble(store) if store.atomic.0 => return misplaced("Only a core can add atomically.", inside),
        Op::Create(_)
        | Op::Read(_)
        | Op::Write(_)
        | Op::Slice(_)
        | Op::Reshape(_)
        | Op::Transpose(_)
        | Op::View(_)
        | Op::Assemble(_) => !on_tiles,
        Op::Query(query) => !matches!(query.what, CoreQuery::BlockIndex | CoreQuery::BlockCount | CoreQuery::Lane),
        // An operand whose type is not known may be a scalar.
        Op::Cast(cast) => *function.ty(cast.input) == Type::Unknown,
        Op::Binary(binary) => *function.ty(binary.lhs) == Type::Unknown,
        Op::Alias(_) | Op::Let(_) | Op::Dim(_) | Op::ListCreate(_) | Op::ListGet(_) | Op::ListSet(_) => true,
        Op::RankQuery(_) | Op::Allocate(_) | Op::ReserveBuffer(_) | Op::Hint(_) => true,
        Op::SetUpPipe(_) | Op::FreeSlot(_) => true,
        _ => false,
    };
    if is_allowed {
        return Ok(());
    }
    misplaced(format!("`{}` needs a core, and this code only submits tasks.", application.spelling()), inside)
}

fn on_a_core(application: &Application) -> Verdict {
    let (function, provenance) = (application.function, application.provenance);
    for operand in application.op.definition().arrays(function) {
        if function.tile(operand).is_some() && provenance(operand).task.is_some_and(|task| task != application.task) {
            let message =
                format!("`{}` is a tile of an earlier task, and a tile ends with its task.", function.name_of(operand));
            return misplaced(message, "Store it to a tensor there, and load it here.");
        }
    }
    match application.op {
        Op::Assemble(store) if store.atomic.0 && provenance(store.target).is_computed => {
            misplaced("Only a tensor in global memory can be added to atomically.", "Use `pl.add`.")
        }
        Op::ListCreate(list) if list.dtype == DataType::TaskId => {
            misplaced("A core cannot hold the ids of tasks.", "Make the array outside `pl.at`.")
        }
        _ => Ok(()),
    }
}

fn on_the_lanes(application: &Application) -> Verdict {
    let is_vector_work = application.op.is_vector_work();
    let reads_product =
        || application.effects.read().any(|operand| (application.provenance)(operand).space == Some(Space::Acc));
    match (application.lanes, application.op) {
        (Lanes::Inside(_), _) if is_vector_work && reads_product() => {
            misplaced("A product must be handed to the vector lanes.", "Take it with `pl.aiv_shard(…)` first.")
        }
        (Lanes::Inside(Some(_)), Op::Transpose(swap))
            if application
                .function
                .array(swap.input)
                .is_some_and(|input| input.rank() == 2 && !input.shape().iter().any(|extent| extent.is(1))) =>
        {
            misplaced("A transpose moves the axis that the lanes share.", "Transpose under `mode=pl.SplitMode.NONE`.")
        }
        (Lanes::Inside(_), Op::Matmul(_)) => misplaced(
            "A product needs the cube, and this code runs on the vector lanes.",
            "Multiply before the `pl.split_aiv`, and take each lane's half with `pl.aiv_shard`.",
        ),
        (Lanes::Inside(Some(split)), Op::Reduce(reduce)) if reduce.kind.axis == split => misplaced(
            format!("`{}` reduces the axis that the lanes share, so each would see only half.", application.spelling()),
            "Split the other axis.",
        ),
        (Lanes::Outside, _) if is_vector_work => misplaced(
            format!("This task has a `pl.split_aiv`, so `{}` must be in one too.", application.spelling()),
            "Put it under `for lane in pl.split_aiv(2, mode=pl.SplitMode.NONE):`.",
        ),
        _ => Ok(()),
    }
}
