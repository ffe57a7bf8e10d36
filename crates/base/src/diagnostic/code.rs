//! The families of errors and warnings.

use std::fmt;

/// Declares [`Code`] from a list of variants, each with the name that users see.
macro_rules! codes {
    ($($(#[doc = $doc:literal])* $code:ident $name:literal,)*) => {
        /// The family of a diagnostic. Its name is printed and stands in JSON, so it never changes.
        ///
        /// The variants are in the order of their names, which orders diagnostics at one place.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code { $($(#[doc = $doc])* $code),* }

        impl Code {
            /// The name that users see, as in `error[dimension]`.
            pub fn name(self) -> &'static str {
                match self { $(Code::$code => $name),* }
            }
        }
    };
}

codes! {
    /// A rule assigns to something that is neither a `var` nor an attribute of the load.
    Assign "assign",
    /// A formula names an attribute that a load, or a member of a crowd, does not have.
    Attribute "attribute",
    /// A vehicle's battery runs flat on a trip.
    Battery "battery",
    /// An empty cell of a table reaches a field that needs a value.
    Blank "blank",
    /// A sensor on an accumulating belt looks through the gap between two queued loads.
    BlindEye "blind_eye",
    /// A function or template is called wrongly, or the command or library is asked for something
    /// that it cannot do.
    Call "call",
    /// A run was stopped from outside before its end.
    Cancelled "cancelled",
    /// A definition or a module depends on itself.
    Circle "circle",
    /// Loads go round a loop of routes for very long, and none leaves (a livelock).
    Circling "circling",
    /// An arrival table has no column for an attribute, so every load gets the default.
    Column "column",
    /// Several vehicles worked or charged at once at a node that has no `capacity`.
    Crowded "crowded",
    /// Loads can enter an element but never leave it.
    DeadEnd "dead_end",
    /// Elements wait for each other in a cycle.
    Deadlock "deadlock",
    /// A quantity has the wrong dimension, such as a length where a time is needed.
    Dimension "dimension",
    /// A route between two sorters has a `distance`, which could be along either.
    Distance "distance",
    /// The run has no `duration`, and a source or an inlet never ends.
    Duration "duration",
    /// An arrival table has no rows.
    Empty "empty",
    /// A saturated source could release any number of loads in one instant.
    Endless "endless",
    /// An `expect` does not hold.
    Expect "expect",
    /// An element that vehicles or walking resources serve is far from its nearest node.
    FarNode "far_node",
    /// A field is unknown, or cannot be combined with another.
    Field "field",
    /// A file or stream cannot be read or written, or loses something on import or export.
    File "file",
    /// Formatting a file would change its meaning.
    Format "format",
    /// A formula reads what is not available where it stands, or fails during the run.
    Formula "formula",
    /// An arrival table has empty cells in an attribute's column, so the default fills them.
    Gap "gap",
    /// Routes lead from a gate back to it through gates alone.
    GateCircle "gate_circle",
    /// A vehicle with a length has a home in which it would be in the way of another.
    Home "home",
    /// A family or a list has no member with the given index.
    Index "index",
    /// A sweep was interrupted, and keeps the variants that had finished.
    Interrupted "interrupted",
    /// The model or the run exceeds one of Diorama's stated limits.
    Limit "limit",
    /// Bodies fell out of the world.
    Lost "lost",
    /// The computer refused a thread, or a thread died of a bug. The model is not at fault.
    Machine "machine",
    /// An inlet would create more bodies than the limit allows.
    MaxBodies "max-bodies",
    /// More loads are in the model at once than the limit allows.
    MaxLoads "max-loads",
    /// A mesh cannot be read or built.
    Mesh "mesh",
    /// Something that is needed is absent, such as a required field.
    Missing "missing",
    /// A `use` names a module that the standard library does not have.
    Module "module",
    /// A name is unknown, or cannot be used in this way.
    Name "name",
    /// A field or a joint has no effect.
    Needless "needless",
    /// A time came out negative during the run, and counted as 0.
    Negative "negative",
    /// During the run, every route out of an element refuses a load.
    NoRoute "no-route",
    /// A load fits no slot of a rack.
    NoSlot "no_slot",
    /// Events keep happening at one instant, so the clock cannot advance.
    NoTimePasses "no-time-passes",
    /// An inlet never had room to place a body.
    NoRoom "no_room",
    /// Two solid bodies start inside each other.
    Overlap "overlap",
    /// An element is offered at least as much work as it can do, so its queue grows without end.
    Overload "overload",
    /// A value is given for a `param` that the model does not have.
    Param "param",
    /// The motion of a body or a particle has become unstable or is no longer finite.
    Physics "physics",
    /// An item stands where it is not allowed, or an end of a vehicle's route has no position.
    Place "place",
    /// The precision that a study asks for was not reached.
    Precision "precision",
    /// A load type can reach an element, and every route out of it, or every server, refuses that type.
    Refused "refused",
    /// Something is declared or given more than once.
    Repeated "repeated",
    /// A rope is shorter than the distance between its ends at the start.
    Rope "rope",
    /// A route joins elements that it cannot join.
    Route "route",
    /// A shard file is invalid, or does not fit with the others.
    Shard "shard",
    /// A request is for more units than a resource ever has.
    Shortage "shortage",
    /// The time step is too long to integrate the model's springs or forces.
    Step "step",
    /// A run that should end by running empty cannot, because loads or bodies remain.
    Stranded "stranded",
    /// The text does not follow the grammar.
    Syntax "syntax",
    /// A table, or one of its cells, cannot be read or used.
    Table "table",
    /// During the run, a load does not fit on a belt.
    LoadTooLongInRun "too-long",
    /// Before the run, a load type that can reach a belt is found not to fit on it.
    LoadTooLong "too_long",
    /// Two nodes are at the same point, and no path joins them directly.
    TwinNodes "twin_nodes",
    /// A value is of the wrong type, such as text where a number is needed.
    Type "type",
    /// A load cannot become a body at an inlet, because it has no mass or no volume.
    Unfit "unfit",
    /// A unit is unknown, has too large an exponent, or hides a value of the same name.
    Unit "unit",
    /// A check needs a value that only the run can give. The check then ends without a message.
    Unknown "unknown",
    /// A walking resource works at an element that has no `at`.
    Unplaced "unplaced",
    /// No path takes a vehicle or a walking resource to where it must go.
    Unreachable "unreachable",
    /// No load can reach an element.
    Unreached "unreached",
    /// The `until` of a run with no `duration` never holds, or one holds during the warm-up.
    Until "until",
    /// A value has the right type, but is out of range or otherwise unusable.
    Value "value",
    /// One variant of a sweep failed or gave a warning.
    Variant "variant",
    /// No warm-up period can be found, or a result still includes what happened during it.
    Warmup "warmup",
    /// The `weight`s of the routes out of an element are incomplete, or override its `dispatch`.
    Weight "weight",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
