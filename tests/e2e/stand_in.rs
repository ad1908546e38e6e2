//! A scripted stand-in for a language model's endpoint, or for a referee that lies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

pub enum Reply {
    Text(&'static str),
    /// A call of this tool.
    Call(&'static str, Value),
    /// Exactly this body.
    Document(Value),
    /// Exactly this body, which need not be JSON.
    Raw(String),
    Status(u16),
    /// This status, with exactly this body.
    Error(u16, Value),
    /// A 400 with this message.
    Complaint(&'static str),
    /// Takes the request and never answers.
    Silence,
}

pub struct StandIn {
    pub url: String,
    requests: Receiver<(String, Value)>,
}

impl StandIn {
    /// Gives these replies in order, in the format of whichever API is asked, and then closes its port.
    pub fn start(script: impl IntoIterator<Item = Reply> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (sender, requests) = channel();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for reply in script {
                let mut stream = BufReader::new(listener.accept().unwrap().0);
                let mut head = String::new();
                while stream.read_line(&mut head).unwrap() > 2 {}
                let length =
                    head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                stream.read_exact(&mut body).unwrap();
                let raw = if let Reply::Raw(text) = &reply { Some(text.clone()) } else { None };
                let (status, answer) = match reply {
                    Reply::Text(text) if head.contains("/messages") => {
                        (200, json!({"content": [{"type": "text", "text": text}]}))
                    }
                    Reply::Text(text) => {
                        (200, json!({"choices": [{"message": {"role": "assistant", "content": text}}]}))
                    }
                    Reply::Call(name, input) if head.contains("/messages") => {
                        (200, json!({"content": [{"type": "tool_use", "id": "c1", "name": name, "input": input}]}))
                    }
                    Reply::Call(name, input) => {
                        let call = json!({"id": "c1", "function": {"name": name, "arguments": input.to_string()}});
                        (200, json!({"choices": [{"message": {"content": null, "tool_calls": [call]}}]}))
                    }
                    Reply::Document(document) => (200, document),
                    Reply::Raw(_) => (200, Value::Null),
                    Reply::Status(status) => (status, json!({"error": {"message": "scripted"}})),
                    Reply::Error(status, body) => (status, body),
                    Reply::Complaint(message) => (400, json!({"error": {"message": message}})),
                    Reply::Silence => (0, Value::Null),
                };
                let _ = sender.send((head, serde_json::from_slice(&body).unwrap_or_default()));
                let answer = raw.unwrap_or_else(|| answer.to_string());
                let _ = match status {
                    0 => stream.read(&mut [0]).map(drop),
                    _ => write!(
                        stream.get_mut(),
                        "HTTP/1.1 {status} X\r\nconnection: close\r\nretry-after: 0\r\ncontent-length: {}\r\n\r\n{answer}",
                        answer.len()
                    ),
                };
            }
        });
        Self { url, requests }
    }

    /// The head and the body of each request since this was last asked.
    pub fn requests(&self) -> Vec<(String, Value)> {
        self.requests.try_iter().collect()
    }
}
