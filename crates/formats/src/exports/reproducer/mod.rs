//! Writes a Python script that replays one launch. Of all that a trace holds, only functions' own text becomes code:
//! the rest is written as literals, or checked to be a name.

mod assemble;
mod function;
mod literal;
mod recorded;
mod searched;

use tilescope_model::outline::indentation;
use tilescope_model::{Build, JitKernel, Launch, Value, Values};

use function::Function;
pub use searched::FindFile;

/// Python's own names that a kernel may use.
const BUILT_IN: &str =
    "abs all any bool float getattr hasattr int isinstance len list max min print range slice str sum tuple type";

const RUNTIME: &str = include_str!("replay.py");
const TEMPLATE: &str = include_str!("template.txt");

/// What a global name in a function stands for.
#[derive(Clone, Debug, PartialEq)]
enum Use {
    /// A position in the list of functions.
    Function(usize),
    Import(String, Option<String>),
    Expression(String),
}

/// The kernel, and then all that it calls.
#[derive(Default)]
struct Program {
    functions: Vec<(Function, Vec<(String, Use)>)>,
    /// The functions that may be arguments, by their recorded ids.
    arguments: Vec<(String, Use)>,
    unresolved: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct ReproducerOptions<'a> {
    pub template: Option<&'a str>,
    /// The names of files beside the script: the launch as JSON, and TTIR to compile in place of the source.
    pub context_file: &'a str,
    pub ir_file: Option<&'a str>,
}

pub struct Reproducer {
    pub script: String,
    /// Names that the functions use, and that were not found.
    pub unresolved: Vec<String>,
    /// Arguments of which the trace holds too little.
    pub unknown_arguments: Vec<String>,
}

pub fn write_reproducer(
    build: &Build,
    jit: &JitKernel,
    launch: &Launch,
    find: FindFile,
    options: ReproducerOptions,
) -> Result<Reproducer, String> {
    let values = &build.values;
    let arguments = values.get(launch.fields, "extracted_args").filter(|&it| values.get(it, "_note").is_none());
    let arguments = arguments.ok_or("the trace does not hold this launch's arguments")?;
    let source = jit.source.as_ref().ok_or("the trace does not hold this kernel's source")?;
    let program = match jit.event.and_then(|event| values.get(event.0, "payload.definitions")) {
        Some(definitions) => recorded::program(values, definitions)?,
        None => searched::program(source, &build.texts, find)?,
    };
    // Inductor leaves out the arguments that were compiled in.
    let parameters = &program.functions[0].0.parameters;
    let constants = jit.constants.iter().filter_map(|&(at, value)| Some((parameters.get(at)?, value)));
    let constants = constants.filter(|it| values.get(arguments, it.0).is_none());
    let given = values.entries(Some(arguments)).map(|(name, it)| (literal::key(name), literal::of(values, it)));
    let constants =
        constants.map(|(name, it)| (literal::string(name), format!("{{\"value\": {}}}", literal::of(values, it))));
    let field = |path: &str| values.get(launch.fields, path);
    let settings = values.entries(jit.metadata).filter(|it| !matches!(it.0, "times" | "src_constants" | "src_attrs"));
    let context = format!(
        "GRID = {}\n{}\n{}",
        field("grid").map_or("[1]".into(), |it| literal::of(values, it)),
        literal::table("ARGUMENTS", given.chain(constants)),
        literal::table("METADATA", settings.map(|(name, it)| (literal::key(name), literal::of(values, it)))),
    );
    let ir_option =
        options.ir_file.map(|name| format!("options[\"ir_override\"] = beside_script({})\n", literal::string(name)));
    let name = &program.functions[0].0.name;
    let template = options.template.unwrap_or(TEMPLATE);
    let has_place_for_context = template.contains("{{CONTEXT_JSON_PLACEHOLDER}}");
    let filling = |placeholder: &str| {
        Some(match placeholder {
            "KERNEL_NAME" => name.clone(),
            "JSON_FILE_NAME" => options.context_file.to_owned(),
            "REPRODUCER_METADATA" => format!("Kernel: {name}\nHash: {}", jit.hash.as_deref().filter(|it| it.chars().all(|it| it.is_ascii_hexdigit())).unwrap_or("unknown")),
            "CONTEXT_JSON" => context.clone(),
            "UTILITY_FUNCTIONS" => format!("{RUNTIME}{}", if has_place_for_context { String::new() } else { format!("\n\n{context}") }),
            "KERNEL_IMPORT" => assemble::module(&program),
            "LAUNCH_KERNEL_BODY" => "arguments = Arguments(ARGUMENTS, FUNCTIONS)\ngrid, args_dict = tuple(GRID), arguments.values\nprovide_scratch_memory(arguments.device)".into(),
            "VERBOSE_ARGS_PRINT" => "if os.environ.get(\"TRITONPARSE_REPRODUCE_VERBOSE\") == \"1\":\n    print(grid, args_dict)".into(),
            "KERNEL_INVOCATION" => format!("options = compile_options(METADATA)\n{}imported_kernel_function[tuple(grid)](**{{**options, **args_dict}})", ir_option.as_deref().unwrap_or_default()),
            "SYNC_CALL" => "if torch.cuda.is_available():\n    torch.cuda.synchronize()".into(),
            "COMPILATION_JSON" | "IR_OVERRIDE_SETUP" | "KERNEL_SYSPATH" => String::new(),
            _ => return None,
        })
    };
    let unknown = values.entries(Some(arguments)).filter(|&(_, argument)| is_unknown(values, argument));
    let unknown_arguments = unknown.map(|(name, _)| name.to_owned()).collect();
    Ok(Reproducer { script: filled(template, filling)?, unresolved: program.unresolved.clone(), unknown_arguments })
}

/// Whether the trace holds too little of a value, or of a part of it, for `replay.py` to build it.
fn is_unknown(values: &Values, described: Value) -> bool {
    let mut parts = values.entries(values.get(described, "items")).map(|(_, item)| item);
    if parts.any(|item| is_unknown(values, item)) {
        return true;
    }
    if let Some(inner) = values.get(described, "of") {
        return is_unknown(values, inner);
    }
    match values.parsed::<String>(described, "type").as_deref() {
        Some("function" | "dtype") => false,
        // Of Gluon's descriptors, only NVIDIA's are built.
        Some("TensorDescriptor") => {
            values.get(described, "layout").is_some() && values.get(described, "layout.swizzle_byte_width").is_none()
        }
        _ => values.parsed::<String>(described, "repr").is_some_and(|text| !function::can_be_rebuilt(&text)),
    }
}

/// In one pass, so that what is put in is never taken for a placeholder. After `# `, it keeps the line's indentation.
fn filled(template: &str, filling: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut script = String::new();
    for mut line in template.split_inclusive('\n') {
        let margin = &line[..indentation(line)];
        while let Some((start, rest)) =
            line.split_once("_PLACEHOLDER}}").and_then(|(start, rest)| Some((start.rsplit_once("{{")?, rest)))
        {
            let text =
                filling(start.1).ok_or_else(|| format!("the template has the unknown placeholder `{}`", start.1))?;
            let is_inline = matches!(start.1, "KERNEL_NAME" | "JSON_FILE_NAME" | "REPRODUCER_METADATA");
            let opening = if is_inline { start.0 } else { start.0.trim_end_matches("# ") };
            let next_line = if is_inline && opening.trim() == "#" { opening } else { margin };
            script.extend([opening, &text.trim_end().replace('\n', &format!("\n{next_line}"))]);
            line = rest;
        }
        script += line;
    }
    Ok(script)
}
