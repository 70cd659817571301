//! What a request is, and the macro that makes one list of them all.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Finding, Job};
use ts_rs::TS;

use crate::{RequestError, Workspace};

/// In a list that the window shows. The command line gives all. `MAX_ROWS` in `web/src/host/host.ts` is the same.
pub(crate) const MAX_ROWS: usize = 2000;

/// One question.
///
/// If a command asks it, its type also derives `clap::Args`: its fields are then that command's options and its MCP
/// tool's arguments. A field with `#[arg(skip)]` is only for the window. One with `#[serde(skip)]` is kept from the
/// window, because it names a file or only shapes the text.
pub trait Request: Sized {
    type Answer: Serialize;

    const IN_PAGE: InPage<Self>;

    /// What of it an exported page cannot answer, such as `Filtering launches`. A page says that in place of the answer.
    const NEEDS_BINARY: Option<&'static str> = None;

    /// Whether it can take seconds. A server then runs it apart from the quick ones, and reports its progress.
    const IS_LONG: bool = false;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError>;
}

/// Which requests of one type an exported page holds the answers to.
pub enum InPage<R> {
    /// All that `list` gives. `what` names them if some do not fit.
    Listed { what: &'static str, list: fn(&Workspace) -> Vec<R> },
    /// They are too many to hold all, so the exporter ranks them. A test fails until it does.
    Ranked,
    /// None. [`Request::NEEDS_BINARY`] must say what the user then lacks.
    Never,
    /// An exported page never sends it.
    NotAsked,
}

/// A command's answer, as `--json` prints it. Its keys are public.
#[derive(Clone, Debug, Default, Serialize, JsonSchema, TS)]
pub struct Reply<T> {
    #[serde(flatten)]
    pub answer: T,
    pub findings: Vec<Finding>,
}

/// What the exporter and its tests need to know of one type of request.
pub struct QueryKind<Q> {
    /// As in the `kind` of its JSON.
    pub name: String,
    pub in_page: InPage<Q>,
    pub needs_binary: Option<&'static str>,
}

pub(crate) fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push('_');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

/// Keeps each request and its answer under one name, which is how the page's types pair them.
macro_rules! requests {
    ($($name:ident($request:ty),)*) => {
        /// Any request, as it travels to a server.
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Query {
            $($name($request),)*
        }

        #[derive(serde::Serialize, ts_rs::TS)]
        #[serde(tag = "kind", content = "value", rename_all = "snake_case")]
        pub enum Answer {
            $($name(Box<<$request as $crate::Request>::Answer>),)*
        }

        $(impl From<$request> for Query {
            fn from(request: $request) -> Query {
                Query::$name(request)
            }
        })*

        impl Query {
            /// A request that was cancelled may have left out some of its work, so it never gives an answer.
            pub fn answer(
                &self,
                workspace: &$crate::Workspace,
                job: &tilescope_model::Job,
            ) -> Result<Answer, $crate::RequestError> {
                let answer = match self {
                    $(Query::$name(request) => $crate::Request::answer(request, workspace, job).map(|answer| Answer::$name(answer.into())),)*
                };
                job.check()?;
                answer
            }

            pub fn is_long(&self) -> bool {
                match self {
                    $(Query::$name(_) => <$request as $crate::Request>::IS_LONG,)*
                }
            }

            pub fn kinds() -> Vec<QueryKind<Query>> {
                use $crate::{InPage, Request};
                vec![$(QueryKind {
                    name: $crate::request::snake_case(stringify!($name)),
                    needs_binary: <$request>::NEEDS_BINARY,
                    in_page: match <$request>::IN_PAGE {
                        InPage::Listed { what, .. } => InPage::Listed { what, list: listed::<$request> },
                        InPage::Ranked => InPage::Ranked,
                        InPage::Never => InPage::Never,
                        InPage::NotAsked => InPage::NotAsked,
                    },
                },)*]
            }
        }

        fn listed<R: $crate::Request + Into<Query>>(workspace: &$crate::Workspace) -> Vec<Query> {
            let $crate::InPage::Listed { list, .. } = R::IN_PAGE else { return Vec::new() };
            list(workspace).into_iter().map(Into::into).collect()
        }

        /// Serialises as the answer alone, without its kind.
        pub struct AnswerValue<'a>(pub &'a Answer);

        impl serde::Serialize for AnswerValue<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self.0 {
                    $(Answer::$name(answer) => answer.serialize(serializer),)*
                }
            }
        }
    };
}

pub(crate) use requests;
