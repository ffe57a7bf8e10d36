//! `diorama lsp`, spoken to as an editor does.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

struct Editor {
    sandbox: Sandbox,
    server: Child,
    output: BufReader<ChildStdout>,
}

impl Editor {
    fn unintroduced() -> Editor {
        let sandbox = Sandbox::new();
        let mut server = sandbox
            .command(&["lsp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Editor {
            sandbox,
            output: BufReader::new(server.stdout.take().unwrap()),
            server,
        }
    }

    fn new() -> Editor {
        let mut editor = Editor::unintroduced();
        editor.ask(
            "initialize",
            json!({ "capabilities": {}, "rootUri": editor.uri("") }),
        );
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!(
            "file://{}{}",
            self.sandbox
                .path("")
                .canonicalize()
                .unwrap()
                .join("")
                .display(),
            name.replace(' ', "%20")
        )
    }

    fn write(&mut self, bytes: &str) {
        self.server
            .stdin
            .as_mut()
            .unwrap()
            .write_all(bytes.as_bytes())
            .unwrap();
    }

    fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            self.output.read_line(&mut header).unwrap();
            let mut body = vec![
                0;
                2 + header
                    .trim()
                    .strip_prefix("Content-Length: ")
                    .unwrap()
                    .parse::<usize>()
                    .unwrap()
            ];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }));
        self.wait_for(|message| message["id"] == method)
    }

    fn ask_about(&mut self, name: &str, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": self.uri(name) });
        self.ask(&format!("textDocument/{method}"), params)["result"].take()
    }

    fn open(&mut self, name: &str, text: &str) {
        let document =
            json!({ "uri": self.uri(name), "languageId": "diorama", "version": 1, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": document }));
    }

    fn change(&mut self, name: &str, change: Value) {
        let document = json!({ "uri": self.uri(name), "version": 2 });
        self.tell(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    fn diagnostics(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.wait_for(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    fn exit(mut self) -> Option<i32> {
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({ "start": { "line": line, "character": start }, "end": { "line": line, "character": end } })
}

#[test]
fn the_life_cycle_is_that_of_the_protocol() {
    let mut editor = Editor::unintroduced();
    assert_eq!(editor.ask("shutdown", Value::Null)["error"]["code"], -32002);
    assert_eq!(
        editor.ask("initialize", json!({ "capabilities": {} }))["result"]["capabilities"]["renameProvider"],
        true
    );
    assert_eq!(editor.ask("$/unheard", json!({}))["error"]["code"], -32601);
    assert_eq!(
        editor.ask("textDocument/hover", json!([]))["error"]["code"],
        -32602
    );
    assert_eq!(
        editor.ask("shutdown", Value::Null).get("result"),
        Some(&Value::Null)
    );
    assert_eq!(
        editor.ask("textDocument/hover", json!({}))["error"]["code"],
        -32600
    );
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::new().exit(), Some(1));
}

#[test]
fn malformed_messages_and_limits_do_not_end_the_server() {
    let mut editor = Editor::new();
    editor.send("{ not json");
    editor.send("[1]");
    editor.write("Content-Length: 99999999999999\r\n\r\n{}");
    editor.send(r#"{ "id": {}, "method": "shutdown" }"#);
    for code in [-32700, -32600, -32700, -32600] {
        let answer = editor.wait_for(|message| message.get("id") == Some(&Value::Null));
        assert_eq!(answer["error"]["code"], code);
    }
    editor.tell("textDocument/didOpen", json!(7));
    for text in [
        "(".repeat(100_000),
        "for i in 0..1e12 { sink s[i] }".to_owned(),
        "fn f(x) = f(x)\nlet a = f(1)".to_owned(),
    ] {
        editor.open("model.flow", &text);
        assert_eq!(editor.diagnostics("model.flow")[0]["severity"], 1);
        assert!(
            editor
                .ask_about(
                    "model.flow",
                    "completion",
                    json!({ "position": range(9, 9, 9)["end"] })
                )
                .is_array()
        );
    }
    editor.ask("shutdown", Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn a_quick_fix_mends_a_mistake_at_its_place_in_utf16() {
    let mut editor = Editor::new();
    // The parcel is two code units, and `größe` five.
    editor.open(
        "a model.flow",
        "let größe = 1\r\nlet a = [\"📦\", text(grösse)]",
    );
    let place = range(1, 20, 26);
    editor.change(
        "a model.flow",
        json!({ "range": range(1, 23, 25), "text": "ßß" }),
    );
    editor.wait_for(|message| {
        message["params"]["version"] == 2 && message["params"]["diagnostics"][0]["range"] == place
    });
    let actions = editor.ask_about(
        "a model.flow",
        "codeAction",
        json!({ "range": range(1, 21, 21), "context": { "diagnostics": [] } }),
    );
    assert_eq!(
        actions[0]["edit"]["changes"][editor.uri("a model.flow")],
        json!([{ "range": place, "newText": "größe" }])
    );
    editor.change("a model.flow", json!({ "range": place, "text": "größe" }));
    assert_eq!(editor.diagnostics("a model.flow"), json!([]));
    editor.exit();
}

#[test]
fn unsaved_edits_reach_the_files_that_use_them() {
    let mut editor = Editor::new();
    editor.sandbox.write("lib/parts.flow", "let width = 1 m");
    editor.open("model.flow", "use \"lib/parts.flow\"\nlet a = width + 1 m");
    assert_eq!(editor.diagnostics("model.flow"), json!([]));
    editor.open("lib/parts.flow", "let width = 1 s");
    assert_eq!(editor.diagnostics("model.flow")[0]["code"], "dimension");
    editor.tell(
        "textDocument/didClose",
        json!({ "textDocument": { "uri": editor.uri("lib/parts.flow") } }),
    );
    assert_eq!(editor.diagnostics("model.flow"), json!([]));

    editor.sandbox.write(
        "other/closed.flow",
        "use \"../lib/parts.flow\"\nlet b = width",
    );
    let at = json!({ "position": range(1, 9, 9)["end"], "newName": "span", "context": { "includeDeclaration": false } });
    let home = json!({ "uri": editor.uri("lib/parts.flow"), "range": range(0, 4, 9) });
    assert_eq!(
        editor.ask_about("model.flow", "definition", at.clone()),
        home
    );
    assert_eq!(
        editor
            .ask_about("model.flow", "references", at.clone())
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let changes = editor.ask_about("model.flow", "rename", at)["changes"].take();
    assert_eq!(
        changes[editor.uri("other/closed.flow")],
        json!([{ "range": range(1, 8, 13), "newText": "span" }])
    );
    assert_eq!(
        editor.ask("workspace/symbol", json!({ "query": "WID" }))["result"][0]["location"]["uri"],
        home["uri"]
    );
    editor.exit();
}

#[test]
fn tokens_are_relative_and_formatting_touches_only_what_changes() {
    let mut editor = Editor::new();
    editor.open("model.flow", "// 📦\nlet é=2\n// end\n");
    let data = [
        [0, 0, 5, 0, 0],
        [1, 0, 3, 4, 0],
        [0, 4, 1, 10, 0],
        [0, 2, 1, 2, 0],
        [1, 0, 6, 0, 0],
    ];
    assert_eq!(
        editor.ask_about("model.flow", "semanticTokens/full", json!({}))["data"],
        json!(data.concat())
    );
    let line =
        json!({ "start": { "line": 1, "character": 0 }, "end": { "line": 2, "character": 0 } });
    assert_eq!(
        editor.ask_about("model.flow", "formatting", json!({})),
        json!([{ "range": line, "newText": "let é = 2\n" }])
    );
    editor.change("model.flow", json!({ "text": "let a=(" }));
    assert_eq!(
        editor.ask_about("model.flow", "formatting", json!({})),
        Value::Null
    );
    editor.exit();
}
