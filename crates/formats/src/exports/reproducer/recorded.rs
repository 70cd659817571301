//! The functions of a capture, whose collector saw what each global was.

use tilescope_model::{Value, Values};
use tilescope_syntax::is_identifier;

use super::{Function, Program, Use, is_unknown, literal};

impl Use {
    /// A reproducer needs no other packages.
    pub(super) fn import(module: &str, name: Option<&str>) -> Option<Use> {
        let is_library = matches!(module.split('.').next(), Some("triton" | "torch" | "math"));
        (is_library && module.split('.').chain(name).all(is_identifier))
            .then(|| Use::Import(module.into(), name.map(Into::into)))
    }
}

fn expression(values: &Values, value: Value) -> Option<String> {
    let plain = values
        .get(value, "value")
        .filter(|&it| values.parsed(value, "type") != Some("float".to_owned()) || !values.json(it).starts_with('"'));
    match (plain, values.get(value, "of")) {
        (Some(plain), _) => Some(literal::of(values, plain)),
        (_, Some(inner)) => Some(format!("tl.constexpr({})", expression(values, inner)?)),
        _ if is_unknown(values, value) => None,
        _ => Some(format!("rebuilt({})", literal::of(values, value))),
    }
}

pub(super) fn program(values: &Values, definitions: Value) -> Result<Program, String> {
    let text = |value: Value, key: &str| values.parsed::<String>(value, key);
    let all = Vec::from_iter(values.entries(Some(definitions)).map(|(id, it)| (literal::key(id), it)));
    let own = Vec::from_iter(all.iter().filter_map(|(id, it)| Some((id, *it, text(*it, "code")?))));
    let import = |value: Value| Use::import(&text(value, "module")?, text(value, "name").as_deref());
    let function = |id: &String| {
        own.iter().position(|it| it.0 == id).map(Use::Function).or_else(|| import(all.iter().find(|it| it.0 == *id)?.1))
    };
    let mut program = Program::default();
    for &(_, definition, ref code) in &own {
        let mut parsed = Function::parse(code)?;
        let options =
            values.entries(values.get(definition, "options")).filter(|it| tilescope_syntax::is_identifier(it.0));
        let options = Vec::from_iter(options.map(|(name, it)| format!("{name}={}", literal::of(values, it))));
        parsed.decorator = match text(definition, "decorator").as_deref() {
            Some("ConstexprFunction") => "triton.constexpr_function".into(),
            Some("GluonJITFunction") => format!("gluon.jit({})", options.join(", ")),
            _ => format!("triton.jit({})", options.join(", ")),
        };
        let mut uses = Vec::new();
        for (name, value) in values.entries(values.get(definition, "uses")) {
            let name: String = serde_json::from_str(&format!("\"{name}\"")).unwrap_or_default();
            let found = match text(value, "type").as_deref() {
                Some("import") => import(value),
                Some("function") => text(value, "id").and_then(|id| function(&literal::string(&id))),
                _ => expression(values, value).map(Use::Expression),
            };
            match found.filter(|_| name.split('.').all(is_identifier)) {
                Some(found) => uses.push((name, found)),
                None => program.unresolved.push(name),
            }
        }
        program.functions.push((parsed, uses));
    }
    program.arguments = all.iter().skip(1).filter_map(|(id, _)| Some((id.clone(), function(id)?))).collect();
    if program.functions.is_empty() {
        Err("the capture does not hold this kernel's source".into())
    } else {
        Ok(program)
    }
}
