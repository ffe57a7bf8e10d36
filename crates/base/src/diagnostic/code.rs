//! The families of errors and warnings.

use std::fmt;

macro_rules! codes {
    ($($(#[doc = $doc:literal])* $code:ident $name:literal,)*) => {
        /// The family of a diagnostic. Its name is printed and stands in JSON, so it never changes.
        ///
        /// The variants are in the order of their names, which orders diagnostics at one place.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($(#[doc = $doc])* $code),* }

        impl Code {
            /// As users see it, in `error[dimension]`.
            pub fn name(self) -> &'static str {
                match self { $(Code::$code => $name),* }
            }
        }
    };
}

codes! {
    Assign "assign",
    Attribute "attribute",
    Battery "battery",
    Blank "blank",
    BlindEye "blind_eye",
    Call "call",
    Cancelled "cancelled",
    Circle "circle",
    Circling "circling",
    Column "column",
    Crowded "crowded",
    DeadEnd "dead_end",
    Deadlock "deadlock",
    Dimension "dimension",
    Distance "distance",
    Duration "duration",
    Empty "empty",
    Endless "endless",
    Expect "expect",
    FarNode "far_node",
    Field "field",
    File "file",
    Format "format",
    Formula "formula",
    Gap "gap",
    GateCircle "gate_circle",
    Index "index",
    Interrupted "interrupted",
    Limit "limit",
    Lost "lost",
    Machine "machine",
    MaxBodies "max-bodies",
    MaxLoads "max-loads",
    Mesh "mesh",
    Missing "missing",
    Module "module",
    Name "name",
    Needless "needless",
    Negative "negative",
    NoRoute "no-route",
    NoTimePasses "no-time-passes",
    NoRoom "no_room",
    Overlap "overlap",
    Overload "overload",
    Param "param",
    Physics "physics",
    Place "place",
    Precision "precision",
    Refused "refused",
    Repeated "repeated",
    Rope "rope",
    Route "route",
    Shard "shard",
    Step "step",
    Stranded "stranded",
    Syntax "syntax",
    Table "table",
    LoadTooLongInRun "too-long",
    LoadTooLong "too_long",
    TwinNodes "twin_nodes",
    Type "type",
    Unfit "unfit",
    Unit "unit",
    Unknown "unknown",
    Unplaced "unplaced",
    Unreachable "unreachable",
    Unreached "unreached",
    Value "value",
    Variant "variant",
    Warmup "warmup",
    Weight "weight",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
