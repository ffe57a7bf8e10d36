//! The pure built-in functions, implemented once for constant folding and for the run.

use serde::Serialize;

use super::{Fault, Value, misfit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Function {
    Not,
}

impl Function {
    pub fn apply(self, arguments: &[Value]) -> Result<Value, Fault> {
        match (self, arguments) {
            (_, [Value::Missing]) => Ok(Value::Missing),
            (Function::Not, [Value::Bool(truth)]) => Ok(Value::Bool(!truth)),
            _ => Err(misfit()),
        }
    }
}
