//! The language server: a shell round `ide` that speaks version 3.17 of the protocol.
//!
//! One thread reads messages, one answers them in order, and one checks the models, so that a slow
//! model holds up no completion.

mod checker;
mod client;
mod documents;
mod line_index;
mod problems;
mod requests;
mod roles;
mod transport;

use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use diorama_ide as ide;
use gen_lsp_types as types;
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use self::checker::Checker;
use self::client::Client;
use self::documents::Documents;
use self::problems::Problems;

/// What the other threads tell the one that answers.
enum Event {
    Message(Message),
    /// A message could not be read, and gets this error.
    Malformed(ResponseError),
    /// The checker has something to collect.
    Checked,
    /// The input has ended.
    Closed,
}

/// Where the server is in the protocol's life cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifecycle {
    Starting,
    Serving,
    ShutDown,
}

/// How a session ended.
pub enum Exit {
    /// The client asked for `shutdown` first, as it should.
    AfterShutdown,
    WithoutShutdown,
}

/// Serves one client until it says `exit` or hangs up.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    output: impl Write + Send,
) -> io::Result<Exit> {
    let (sender, events) = mpsc::channel();
    let checker = Checker::start(sender.clone())?;
    thread::Builder::new().spawn(move || {
        while let Some(event) = transport::read(&mut input) {
            let _ = sender.send(event);
        }
        let _ = sender.send(Event::Closed);
    })?;
    let server = Server {
        output,
        lifecycle: Lifecycle::Starting,
        client: Client::default(),
        documents: Documents::default(),
        checker,
        problems: Problems::default(),
    };
    thread::scope(|scope| {
        let answer = || server.run(events);
        let answering = diorama_base::thread::start(scope, "lsp", ide::STACK_BYTES, answer)
            .map_err(|failure| io::Error::other(failure.message))?;
        answering.join().unwrap_or(Ok(Exit::WithoutShutdown))
    })
}

/// The state of the thread that answers.
struct Server<W> {
    output: W,
    lifecycle: Lifecycle,
    client: Client,
    documents: Documents,
    checker: Checker,
    problems: Problems,
}

impl<W: Write> Server<W> {
    fn run(mut self, events: Receiver<Event>) -> io::Result<Exit> {
        loop {
            // Edits that are already waiting are checked together.
            let event = match events.try_recv() {
                Ok(event) => event,
                Err(_) => {
                    self.publish()?;
                    events.recv().unwrap_or(Event::Closed)
                }
            };
            match event {
                Event::Message(Message::Request(request)) => self.on_request(request)?,
                Event::Message(Message::Notification(notification))
                    if notification.method == "exit" =>
                {
                    break;
                }
                Event::Message(Message::Notification(notification))
                    if self.lifecycle == Lifecycle::Serving =>
                {
                    self.on_notification(notification)?
                }
                Event::Malformed(error) => transport::write_error(&mut self.output, error)?,
                Event::Message(_) | Event::Checked => {}
                Event::Closed => break,
            }
        }
        Ok(match self.lifecycle {
            Lifecycle::ShutDown => Exit::AfterShutdown,
            Lifecycle::Starting | Lifecycle::Serving => Exit::WithoutShutdown,
        })
    }

    /// Sends the diagnostics of the latest check, if they are ready and have not been sent.
    fn publish(&mut self) -> io::Result<()> {
        if self.lifecycle == Lifecycle::Serving
            && let Some(checked) = self.checker.collect(&self.documents)
        {
            for params in self.problems.update(&checked, &self.documents) {
                self.notify("textDocument/publishDiagnostics", params)?;
            }
        }
        Ok(())
    }

    fn notify(&mut self, method: &str, params: Json) -> io::Result<()> {
        Message::from(Notification {
            method: method.to_owned(),
            params,
        })
        .write(&mut self.output)
    }

    fn on_request(&mut self, request: Request) -> io::Result<()> {
        let Request { id, method, params } = request;
        self.publish()?;
        let response_result = match (self.lifecycle, method.as_str()) {
            (Lifecycle::Starting, "initialize") => {
                self.lifecycle = Lifecycle::Serving;
                self.client = Client::new(&params);
                let info = json!({ "name": "diorama", "version": env!("CARGO_PKG_VERSION") });
                Ok(json!({ "capabilities": self.client.server_capabilities(), "serverInfo": info }))
            }
            (Lifecycle::Starting, _) => Err(response_error(
                ErrorCode::ServerNotInitialized,
                "send `initialize` first",
            )),
            (Lifecycle::Serving, "initialize") => Err(response_error(
                ErrorCode::InvalidRequest,
                "the server is initialized already",
            )),
            (Lifecycle::Serving, "shutdown") => {
                self.lifecycle = Lifecycle::ShutDown;
                Ok(Json::Null)
            }
            (Lifecycle::Serving, _) => {
                let answer = || {
                    requests::answer(
                        &method,
                        params,
                        &self.client,
                        &self.documents,
                        &self.problems,
                    )
                };
                let bug = |_| {
                    Err(response_error(
                        ErrorCode::InternalError,
                        format!("`{method}` ran into a bug in Diorama"),
                    ))
                };
                catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(bug)
            }
            (Lifecycle::ShutDown, _) => Err(response_error(
                ErrorCode::InvalidRequest,
                "the server has shut down",
            )),
        };
        Message::from(Response {
            id,
            response_result,
        })
        .write(&mut self.output)
    }

    fn on_notification(&mut self, notification: Notification) -> io::Result<()> {
        let Notification { method, params } = notification;
        let can_watch = self
            .client
            .supports("/workspace/didChangeWatchedFiles/dynamicRegistration");
        let documents = &mut self.documents;
        let handled = match method.as_str() {
            "initialized" if can_watch => return self.watch_files(),
            "textDocument/didOpen" => parse_params(params).map(|params| documents.open(params)),
            "textDocument/didChange" => parse_params(params).map(|params| documents.change(params)),
            "textDocument/didClose" => {
                parse_params(params).map(|params: types::DidCloseTextDocumentParams| {
                    documents.close(&params.text_document.uri)
                })
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                documents.touch();
                Ok(())
            }
            _ => Ok(()),
        };
        if let Err(error) = handled {
            let message = format!("`{method}` was ignored: {}", error.message);
            let params = json!({ "type": types::MessageType::Error, "message": message });
            self.notify("window/logMessage", params)?;
        }
        Ok(())
    }

    /// Asks to be told when a file that a model may read changes on disk.
    fn watch_files(&mut self) -> io::Result<()> {
        let pattern = "**/*.{flow,scene,csv,CSV,tsv,txt,stl,STL,obj,gltf,glb,usd,usda,usdc,usdz}";
        let options = json!({ "watchers": [{ "globPattern": pattern }] });
        let watching = json!({
            "id": "files",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": options,
        });
        let request = Request::new(
            0.into(),
            "client/registerCapability".to_owned(),
            json!({ "registrations": [watching] }),
        );
        Message::from(request).write(&mut self.output)
    }
}

fn response_error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError {
        code: code as i32,
        message: message.into(),
        data: None,
    }
}

/// Reads the parameters of a message as their type.
fn parse_params<T: DeserializeOwned>(params: Json) -> Result<T, ResponseError> {
    serde_json::from_value(params)
        .map_err(|error| response_error(ErrorCode::InvalidParams, error.to_string()))
}
