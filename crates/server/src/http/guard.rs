//! Keeps other users of this machine, and other pages in this browser, away from what is open.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{StatusCode, uri::Authority};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data: blob:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    // The token is in the address.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) async fn check(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let mut response = match refusal(&request, &token) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None if path.len() == token.len() + 1 => Redirect::temporary(&format!("{path}/")).into_response(),
        None => next.run(request).await,
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn refusal(request: &Request, token: &str) -> Option<&'static str> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    // A name that someone else's DNS points here would make their page the same origin as ours.
    // The port is free, as a tunnel may change it.
    let host = header(header::HOST).unwrap_or_default();
    if !host.parse::<Authority>().is_ok_and(|it| matches!(it.host(), "127.0.0.1" | "localhost" | "[::1]")) {
        return Some("tilescope answers only to 127.0.0.1 and localhost.\n");
    }
    if header(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Some("tilescope answers only its own page.\n");
    }
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    // Every byte is compared, so that the time taken tells nothing.
    let difference = given.bytes().zip(token.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
    (given.len() != token.len() || difference != 0).then_some("Open the whole address that tilescope printed.\n")
}
