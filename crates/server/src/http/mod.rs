//! Serves the page, on loopback and behind a token. No route takes a path on this machine.

mod guard;
mod socket;
mod uploads;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post, put};
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tilescope_assets::{PAGE, SCRIPT, STYLES};
use tilescope_session::Session;

use uploads::Uploads;

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

struct App {
    session: Arc<Session>,
    uploads: Uploads,
}

impl Server {
    pub fn bind(port: Option<u16>) -> Result<Server> {
        let port = port.unwrap_or(0);
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| format!("cannot listen on port {port}"))?;
        listener.set_nonblocking(true)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a token: {error}"))?;
        Ok(Server {
            port: listener.local_addr()?.port(),
            listener,
            token: format!("{:032x}", u128::from_ne_bytes(secret)),
        })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Serves until `told_to_stop` ends.
    pub fn run(self, session: Arc<Session>, told_to_stop: impl Future<Output = std::io::Result<()>>) -> Result<()> {
        let uploads = Uploads::new(session.workspace().options.limits.file_size);
        let app = Arc::new(App { session, uploads });
        let file =
            |kind: &'static str, content: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], content) });
        let router = Router::new()
            .route("/{token}/", file("text/html; charset=utf-8", PAGE))
            .route("/{token}/app.js", file("text/javascript; charset=utf-8", SCRIPT))
            .route("/{token}/app.css", file("text/css; charset=utf-8", STYLES))
            .route("/{token}/socket", get(socket::upgrade))
            .route("/{token}/upload", put(uploads::store))
            .route("/{token}/open", post(uploads::open))
            .with_state(app.clone())
            .layer(middleware::from_fn_with_state(Arc::<str>::from(self.token), guard::check));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let outcome = runtime.block_on(async {
            // Small replies must not wait for Nagle's algorithm.
            let listener =
                tokio::net::TcpListener::from_std(self.listener)?.tap_io(|stream| _ = stream.set_nodelay(true));
            tokio::select! {
                outcome = axum::serve(listener, router) => outcome,
                outcome = told_to_stop => outcome,
            }
        });
        runtime.shutdown_background();
        app.uploads.remove();
        Ok(outcome?)
    }
}
