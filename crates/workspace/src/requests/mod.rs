//! The list of requests. A page holds the answers of the earlier ones first.

pub mod calls;
pub mod catalog;
pub mod compare;
pub mod critical_path;
pub mod cycles;
pub mod deps;
pub mod diagnose;
pub mod dump;
pub mod function;
pub mod gpu;
pub mod graph;
pub mod info;
pub mod kernels;
pub mod launches;
pub mod marks;
pub mod memory;
pub mod passes;
pub mod per_run;
pub mod pipes;
mod record_fields;
pub mod reproducer;
pub mod rings;
pub mod scheduling;
pub mod stages;
pub mod summary;
pub mod tables;
pub mod tensor;
pub mod timeline;
pub mod verify;

pub use crate::request::QueryKind;

crate::request::requests! {
    Catalog(catalog::CatalogRequest),
    Summary(summary::SummaryRequest),
    Layout(timeline::LayoutRequest),
    Overview(summary::OverviewRequest),
    Functions(tables::FunctionsRequest),
    Gpu(gpu::GpuRequest),
    Workers(tables::WorkersRequest),
    Cycles(cycles::CyclesRequest),
    Deps(deps::DepsRequest),
    CriticalPath(critical_path::CriticalPathRequest),
    Scheduling(scheduling::SchedulingRequest),
    Diagnose(diagnose::DiagnoseRequest),
    Calls(calls::CallsRequest),
    Rings(rings::RingsRequest),
    Pipes(pipes::PipesRequest),
    Dump(dump::DumpRequest),
    Tensor(tensor::TensorRequest),
    Build(stages::BuildRequest),
    Kernels(kernels::KernelsRequest),
    KernelDetails(launches::KernelDetailsRequest),
    Memory(memory::MemoryRequest),
    Verify(verify::VerifyRequest),
    Compare(compare::CompareSetsRequest),
    CompareBuilds(compare::CompareBuildsRequest),
    CompareKernels(compare::CompareKernelsRequest),
    CompareLaunches(compare::CompareLaunchesRequest),

    Tile(timeline::TileRequest),
    LitTile(timeline::LitTileRequest),
    Slice(timeline::SliceRequest),
    Hover(timeline::HoverRequest),
    Search(timeline::SearchRequest),
    Range(timeline::RangeRequest),
    Arrows(timeline::ArrowsRequest),
    PathArrows(timeline::PathArrowsRequest),
    ArrowsAgainstTime(timeline::ArrowsAgainstTimeRequest),
    BlockSource(cycles::BlockSourceRequest),

    Picture(graph::PictureRequest),
    Task(graph::TaskRequest),
    Edge(graph::EdgeRequest),
    FindTasks(graph::FindTasksRequest),

    Stages(stages::StagesRequest),
    Text(stages::TextRequest),
    Tiles(stages::TilesRequest),
    Layouts(stages::LayoutsRequest),
    SourceMap(stages::SourceMapRequest),
    Source(stages::SourceRequest),
    FindText(stages::FindTextRequest),
    History(stages::HistoryRequest),
    Function(function::FunctionRequest),

    Launches(launches::LaunchesRequest),
    Launch(launches::LaunchRequest),
    Reproducer(reproducer::ReproducerRequest),

    Marks(marks::MarksRequest),
    Locate(marks::LocateRequest),
}
