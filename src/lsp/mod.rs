//! The language server: a shell round `ide` that speaks version 3.17 of the protocol.
//!
//! One thread reads messages, one answers them in order, and one checks the models, so that a slow model holds up no
//! completion.

mod checker;
mod client;
mod documents;
mod lines;
mod problems;
mod requests;
mod roles;
mod wire;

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

enum Event {
    Message(Message),
    Malformed(ResponseError),
    /// The checker has something to collect.
    Checked,
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

/// Serves one client until it says `exit` or hangs up. Gives whether it asked for a shutdown first.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    output: impl Write + Send,
) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let checker = Checker::start(sender.clone())?;
    thread::Builder::new().spawn(move || {
        while let Some(event) = wire::read(&mut input) {
            let _ = sender.send(event);
        }
        let _ = sender.send(Event::Closed);
    })?;
    let (documents, problems, client) = Default::default();
    let server = Server {
        output,
        stage: Stage::Starting,
        client,
        documents,
        checker,
        problems,
    };
    thread::scope(|scope| {
        let answering = thread::Builder::new()
            .stack_size(ide::STACK_BYTES)
            .spawn_scoped(scope, || server.run(events))?;
        answering.join().unwrap_or(Ok(false))
    })
}

struct Server<W> {
    output: W,
    stage: Stage,
    client: Client,
    documents: Documents,
    checker: Checker,
    problems: Problems,
}

impl<W: Write> Server<W> {
    fn run(mut self, events: Receiver<Event>) -> io::Result<bool> {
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
                Event::Message(Message::Request(request)) => self.request(request)?,
                Event::Message(Message::Notification(notice)) if notice.method == "exit" => break,
                Event::Message(Message::Notification(notice)) if self.stage == Stage::Serving => {
                    self.notice(notice)?
                }
                Event::Malformed(error) => wire::write_refusal(&mut self.output, error)?,
                Event::Message(_) | Event::Checked => {}
                Event::Closed => break,
            }
        }
        Ok(self.stage == Stage::ShutDown)
    }

    fn publish(&mut self) -> io::Result<()> {
        if self.stage == Stage::Serving
            && let Some(findings) = self.checker.collect(&self.documents)
        {
            for params in self.problems.update(&findings, &self.documents) {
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

    fn request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        self.publish()?;
        let response_result = match (self.stage, method.as_str()) {
            (Stage::Starting, "initialize") => {
                self.stage = Stage::Serving;
                self.client = Client::new(&params);
                let info = json!({ "name": "diorama", "version": env!("CARGO_PKG_VERSION") });
                Ok(json!({ "capabilities": self.client.server_capabilities(), "serverInfo": info }))
            }
            (Stage::Starting, _) => Err(refusal(
                ErrorCode::ServerNotInitialized,
                "send `initialize` first",
            )),
            (Stage::Serving, "initialize") => Err(refusal(
                ErrorCode::InvalidRequest,
                "the server is initialized already",
            )),
            (Stage::Serving, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Json::Null)
            }
            (Stage::Serving, _) => {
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
                    Err(refusal(
                        ErrorCode::InternalError,
                        format!("`{method}` ran into a bug in Diorama"),
                    ))
                };
                catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(bug)
            }
            (Stage::ShutDown, _) => Err(refusal(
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

    fn notice(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let documents = &mut self.documents;
        let taken = match method.as_str() {
            "initialized"
                if self
                    .client
                    .can("/workspace/didChangeWatchedFiles/dynamicRegistration") =>
            {
                return self.watch_files();
            }
            "textDocument/didOpen" => parsed(params).map(|params| documents.open(params)),
            "textDocument/didChange" => parsed(params).map(|params| documents.change(params)),
            "textDocument/didClose" => {
                parsed(params).map(|params: types::DidCloseTextDocumentParams| {
                    documents.close(&params.text_document.uri)
                })
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                documents.touch();
                Ok(())
            }
            _ => Ok(()),
        };
        match taken {
            Ok(()) => Ok(()),
            Err(error) => {
                let message = format!("`{method}` was ignored: {}", error.message);
                self.notify(
                    "window/logMessage",
                    json!({ "type": types::MessageType::Error, "message": message }),
                )
            }
        }
    }

    /// Asks to be told when a file that a model may read changes on disk.
    fn watch_files(&mut self) -> io::Result<()> {
        let options = json!({ "watchers": [{ "globPattern": "**/*.{flow,scene,csv,CSV,tsv,txt,stl,STL,obj,gltf,glb,usd,usda,usdc,usdz}" }] });
        let watching = json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
        let request = Request::new(
            0.into(),
            "client/registerCapability".to_owned(),
            json!({ "registrations": [watching] }),
        );
        Message::from(request).write(&mut self.output)
    }
}

fn refusal(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError {
        code: code as i32,
        message: message.into(),
        data: None,
    }
}

fn parsed<T: DeserializeOwned>(params: Json) -> Result<T, ResponseError> {
    serde_json::from_value(params)
        .map_err(|error| refusal(ErrorCode::InvalidParams, error.to_string()))
}
