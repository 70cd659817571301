//! Carries a page's requests to the session, and its messages back.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use tokio::sync::mpsc;

use super::App;
use crate::Connection;

pub(super) async fn upgrade(State(app): State<Arc<App>>, request: WebSocketUpgrade) -> Response {
    request.on_upgrade(move |socket| relay(socket, app))
}

async fn relay(mut socket: WebSocket, app: Arc<App>) {
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    let connection = Connection::new(app.session.clone(), move |message| _ = sender.send(message.to_json()));
    loop {
        tokio::select! {
            Some(text) = outgoing.recv() => {
                if socket.send(Message::text(text)).await.is_err() {
                    break;
                }
            }
            incoming = socket.recv() => match incoming {
                Some(Ok(Message::Text(text))) => connection.receive(&text),
                Some(Ok(_)) => {}
                _ => break,
            }
        }
    }
}
