//! Tool calls, in the two wire formats.

use serde_json::{Value, json};

use crate::Api;

/// A function that a model may call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// What it is called by.
    pub name: String,
    /// What it does.
    pub description: String,
    /// A JSON Schema of its input.
    pub input_schema: Value,
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    id: String,
    /// The tool, which may not exist.
    pub name: String,
    /// Its input, unchecked; empty if it was not a JSON object.
    pub input: Value,
}

/// What a model that has tools answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// What it said, if anything.
    pub text: String,
    /// Its first call, if it made any.
    pub call: Option<Call>,
}

impl Api {
    /// Adds tools to a request, and the earlier replies, each with what it was told.
    ///
    /// A call should be `forced` only once a reply has failed: a small model that may not stop until it has made one can
    /// talk to its limit. Some of the vendors' models refuse to be forced.
    pub(crate) fn add_tools(self, request: &mut Value, tools: &[Tool], earlier: &[(Reply, String)], forced: bool) {
        let described = |Tool { name, description, input_schema }: &Tool| match self {
            Self::OpenAi => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": input_schema}})
            }
            Self::Anthropic => json!({"name": name, "description": description, "input_schema": input_schema}),
        };
        if !tools.is_empty() {
            request["tools"] = tools.iter().map(described).collect();
        }
        if forced && !tools.is_empty() {
            request["tool_choice"] = if self == Self::OpenAi { json!("required") } else { json!({"type": "any"}) };
        }
        let exchange = |(reply, told): &(Reply, String)| {
            self.exchange(&reply.text, reply.call.as_ref().filter(|_| !tools.is_empty()), told)
        };
        if let Some(messages) = request["messages"].as_array_mut() {
            messages.extend(earlier.iter().flat_map(exchange));
        }
    }

    fn exchange(self, text: &str, call: Option<&Call>, told: &str) -> [Value; 2] {
        match (self, call) {
            (_, None) => {
                let said = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("…");
                [json!({"role": "assistant", "content": said}), json!({"role": "user", "content": told})]
            }
            (Self::OpenAi, Some(Call { id, name, input })) => [
                json!({"role": "assistant", "content": "", "tool_calls": [
                    {"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}},
                ]}),
                json!({"role": "tool", "tool_call_id": id, "content": told}),
            ],
            (Self::Anthropic, Some(Call { id, name, input })) => [
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": told}]}),
            ],
        }
    }

    pub(crate) fn reply(self, answer: &Value) -> Option<Reply> {
        let call = |id: &Value, name: &Value, input: &Value| {
            let input = input.as_str().map_or(Some(input.clone()), |text| serde_json::from_str(text).ok());
            let input = input.filter(Value::is_object).unwrap_or(json!({}));
            Some(Call { id: id.as_str().unwrap_or("call").into(), name: name.as_str()?.into(), input })
        };
        let call = match self {
            Self::OpenAi => {
                let first = &answer["choices"][0].get("message")?["tool_calls"][0];
                call(&first["id"], &first["function"]["name"], &first["function"]["arguments"])
            }
            Self::Anthropic => {
                let first = answer["content"].as_array()?.iter().find(|block| block["type"] == "tool_use");
                first.and_then(|block| call(&block["id"], &block["name"], &block["input"]))
            }
        };
        Some(Reply { text: self.text(answer).unwrap_or_default(), call })
    }
}
