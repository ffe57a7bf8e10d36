//! The table of kinds: for each, its category, its fields and its results.
//!
//! To add a plain kind of element, give it a row in the table, and its own fields in a module below
//! the table, as [`buffer`] has. Then the compiler points to its place in `lower/element.rs`.
//! Checks of fields, "did you mean", editors and the reference pages need no edit.

use super::element::{self, LOOKS, PLACEMENT, QUEUEING, SENDER, SHIFT_WORK};
use super::{
    FieldSpec, Kinds, ResultSpec, belt, body, bulk, control, crowd, load, rack, resource,
    result_tables, rig, route, run, scene, soft, source, station, vehicle,
};

/// What a kind is, and which of the sets in [`Kinds`] it belongs to.
///
/// The sets are computed from this. It has no defaults, so a row must answer every question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    LoadType,
    /// A part of the flow model, which becomes an `ir::Element`.
    Element {
        /// A route may lead into it. With `sends`, this makes [`Kinds::PASSED`].
        takes: bool,
        /// A route may lead out of it.
        sends: bool,
        /// It may drop loads: [`Kinds::DROPPING`].
        drops: bool,
        /// A breakdown may cover it: [`Kinds::FAILING`].
        fails: bool,
        /// It has servers that work on loads: [`Kinds::STATIONS`].
        serves: bool,
        /// Bodies come or go at it: [`Kinds::OPENINGS`].
        opening: bool,
    },
    /// A part of the scene, which becomes an `ir::Thing`: [`Kinds::THINGS`].
    Thing {
        /// It comes with another thing, and is never declared: [`Kinds::PARTS`].
        part: bool,
        /// An engine moves it: [`Kinds::SIMULATED`].
        simulated: bool,
        /// It has a placement of its own. The others are [`Kinds::UNPOSED`].
        posed: bool,
        /// A constraint may move it: [`Kinds::CONSTRAINED`].
        constrained: bool,
        /// A force may act on it: [`Kinds::PUSHED`].
        pushed: bool,
    },
    Constraint,
    Experiment,
    Route,
    /// A block with no name of its own, as in `run { … }`.
    Settings,
}

/// Declares [`Kind`]. A row is `Variant "name" category, [groups of fields] [groups of results];`.
macro_rules! kinds {
    ($(
        $(#[doc = $doc:literal])+
        $kind:ident $name:literal $category:expr, [$($fields:expr),*] [$($results:expr),*];
    )*) => {
        /// A kind of item that has fields: an element, a thing, a load type, a route or settings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind { $($(#[doc = $doc])+ $kind),* }

        impl Kind {
            /// Every kind, in the order of the reference pages.
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            /// The word by which a model names it.
            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name),* }
            }

            /// The declarable kind with this name.
            pub fn from_name(name: &str) -> Option<Kind> {
                let kind = match name { $($name => Kind::$kind,)* _ => return None };
                kind.is_declarable().then_some(kind)
            }

            /// What the manual and hover say of it.
            pub fn doc(self) -> &'static str {
                match self { $(Kind::$kind => concat!($($doc),+).trim_ascii()),* }
            }

            pub(crate) const fn category(self) -> Category {
                use Category::*;
                match self { $(Kind::$kind => $category),* }
            }

            fn field_groups(self) -> &'static [&'static [&'static FieldSpec]] {
                match self { $(Kind::$kind => &[$($fields),*]),* }
            }

            /// Its results, in the groups that kinds share.
            pub fn results(self) -> &'static [&'static [ResultSpec]] {
                use result_tables::*;
                match self { $(Kind::$kind => &[$($results),*]),* }
            }
        }
    };
}

kinds! {
    /// A type of load.
    Load "load" LoadType, [load::FIELDS, scene::SHAPED, LOOKS] [];
    /// Creates loads. With none of `every`, `rate`, `arrivals` and `on`, it always has one ready.
    Source "source"
        Element { takes: false, sends: true, drops: true, fails: false, serves: false, opening: false },
        [source::FIELDS, SHIFT_WORK, SENDER, PLACEMENT, LOOKS] [PASSAGE, CREATION];
    /// Holds loads until they can move on.
    Buffer "buffer"
        Element { takes: true, sends: true, drops: true, fails: false, serves: false, opening: false },
        [buffer::FIELDS, QUEUEING, SENDER, PLACEMENT, LOOKS] [PASSAGE, CREATION];
    /// A buffer whose places have addresses. It offers every load that is ready, and keeps its stock by key.
    Rack "rack"
        Element { takes: true, sends: true, drops: true, fails: false, serves: false, opening: false },
        [rack::FIELDS, rack::STORAGE, QUEUEING, SENDER, PLACEMENT, LOOKS] [PASSAGE, CREATION, RACK];
    /// Works on loads.
    Station "station"
        Element { takes: true, sends: true, drops: true, fails: true, serves: true, opening: false },
        [station::WORK, station::FIELDS, station::WAITING, station::BATCHING, QUEUEING, SHIFT_WORK,
         SENDER, PLACEMENT, LOOKS]
        [PASSAGE, STATION];
    /// A station that takes loads from each incoming route. The first of the route written first carries the others.
    Combiner "combiner"
        Element { takes: true, sends: true, drops: false, fails: true, serves: true, opening: false },
        [station::HANDLING, station::FIELDS, station::COMBINER, QUEUEING, SHIFT_WORK, SENDER,
         PLACEMENT, LOOKS]
        [PASSAGE, STATION];
    /// A station that unpacks what a load carries, carrier last, or makes copies of it.
    Separator "separator"
        Element { takes: true, sends: true, drops: true, fails: true, serves: true, opening: false },
        [station::HANDLING, station::FIELDS, station::WAITING, station::BATCHING, station::SEPARATOR,
         QUEUEING, SHIFT_WORK, SENDER, PLACEMENT, LOOKS]
        [PASSAGE, STATION];
    /// A conveyor.
    Belt "belt"
        Element { takes: true, sends: true, drops: false, fails: true, serves: false, opening: false },
        [belt::FIELDS, SHIFT_WORK, SENDER, PLACEMENT, LOOKS] [PASSAGE, BELT];
    /// A photo-eye on a belt.
    Sensor "sensor"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [belt::SENSOR, PLACEMENT, LOOKS] [SENSOR];
    /// A valve that holds no load. It opens by a cycle or by a condition.
    Gate "gate"
        Element { takes: true, sends: true, drops: false, fails: false, serves: false, opening: false },
        [control::GATE, SENDER, PLACEMENT, LOOKS] [PASSAGE, GATE];
    /// Takes every load out of the model.
    Sink "sink"
        Element { takes: true, sends: false, drops: false, fails: false, serves: false, opening: false },
        [PLACEMENT, LOOKS] [PASSAGE, DELIVERY];
    /// People, tools or beds that stations, repairs and loads share.
    Resource "resource"
        Element { takes: false, sends: false, drops: false, fails: true, serves: false, opening: false },
        [resource::RESOURCE, SHIFT_WORK, PLACEMENT, LOOKS] [RESOURCE];
    /// Working hours.
    Shift "shift"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [resource::SHIFT, PLACEMENT, LOOKS] [];
    /// Makes stations, belts or vehicles fail or stop for maintenance, and the units of a resource go away.
    Breakdown "breakdown"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [resource::BREAKDOWN, PLACEMENT, LOOKS] [BREAKDOWN];
    /// A statistic of your own.
    Tally "tally"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [control::TALLY, PLACEMENT, LOOKS] [TALLIED, GROUPS];
    /// A place where paths meet, and where vehicles stop.
    Node "node"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [vehicle::NODE_FIELDS, &[element::TURN], LOOKS] [ROAD];
    /// Straight segments from node to node, for vehicles and people.
    Path "path"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [vehicle::PATH_FIELDS, PLACEMENT, LOOKS] [ROAD];
    /// Nodes and paths that together hold only so many vehicles, such as a crossing or a narrow aisle.
    Zone "zone"
        Element { takes: false, sends: false, drops: false, fails: false, serves: false, opening: false },
        [vehicle::ZONE_FIELDS, PLACEMENT, LOOKS] [ZONE];
    /// A fleet of like vehicles, or a crane. They carry loads along the routes that name it.
    Vehicle "vehicle"
        Element { takes: false, sends: false, drops: false, fails: true, serves: false, opening: false },
        [vehicle::FIELDS, SHIFT_WORK, PLACEMENT, LOOKS] [PASSAGE, VEHICLE, FLEET];
    /// A shape in the scene; or without one, a group or a marker.
    Object "object"
        Thing { part: false, simulated: false, posed: true, constrained: true, pushed: false },
        [scene::SHAPED, scene::PLACE, scene::OBJECT, LOOKS] [];
    /// A light.
    Lamp "lamp"
        Thing { part: false, simulated: false, posed: true, constrained: true, pushed: false },
        [scene::PLACE, scene::LAMP, LOOKS] [];
    /// A point of view for replays and exports.
    Camera "camera"
        Thing { part: false, simulated: false, posed: true, constrained: true, pushed: false },
        [scene::PLACE, scene::CAMERA] [];
    /// A USD file, with its hierarchy and animation, brought to metres and Z up.
    Stage "stage"
        Thing { part: false, simulated: false, posed: true, constrained: true, pushed: false },
        [scene::STAGE, scene::PLACE] [];
    /// A rigid solid that falls, collides and slides; or one that is fixed or driven, which others collide with.
    Body "body"
        Thing { part: false, simulated: true, posed: true, constrained: false, pushed: true },
        [body::FORM, LOOKS, body::MATTER, body::FIELDS] [];
    /// Holds two bodies together, or one to the world.
    Joint "joint"
        Thing { part: false, simulated: true, posed: false, constrained: false, pushed: false },
        [body::JOINT] [];
    /// Makes bodies in a box, never overlapping: those that it pours, and one of each load that comes to it.
    Inlet "inlet"
        Element { takes: true, sends: false, drops: true, fails: false, serves: false, opening: true },
        [bulk::POURING, bulk::INLET] [BODIES, INLET, PASSAGE];
    /// Removes or marks the bodies whose centres enter a box. A body that is a load goes on along its routes.
    Outlet "outlet"
        Element { takes: false, sends: true, drops: false, fails: false, serves: false, opening: true },
        [bulk::OUTLET, SENDER, PLACEMENT, LOOKS] [BODIES, PASSAGE];
    /// A point with a mass.
    Particle "particle"
        Thing { part: false, simulated: true, posed: true, constrained: false, pushed: true },
        [soft::PARTICLE, soft::RESTING, LOOKS] [];
    /// Pulls or pushes its two ends toward a length.
    Spring "spring"
        Thing { part: false, simulated: true, posed: false, constrained: false, pushed: false },
        [soft::SPRING, LOOKS] [];
    /// An angular spring, which works to keep the angle of three particles.
    Bend "bend"
        Thing { part: false, simulated: false, posed: false, constrained: false, pushed: false },
        [soft::BEND] [];
    /// A surface with a spring for every edge of its shape.
    Cloth "cloth"
        Thing { part: false, simulated: true, posed: true, constrained: false, pushed: true },
        [soft::CLOTH, soft::RESTING, LOOKS] [];
    /// Pushes particles, bodies or cloth by a formula.
    Force "force"
        Thing { part: false, simulated: false, posed: false, constrained: false, pushed: false },
        [soft::FORCE, crowd::STEERING] [];
    /// Moves a thing by a rule, in world coordinates. Those on one thing are applied in written order.
    Constraint "constraint" Constraint, [rig::CONSTRAINT] [];
    /// A chain of bones, which a constraint can make `reach`.
    Rig "rig"
        Thing { part: false, simulated: false, posed: true, constrained: true, pushed: false },
        [rig::RIG, rig::BONES, scene::PLACE, LOOKS] [];
    /// A part of a rig. Its origin is at its joint, and it lies along its +X.
    Bone "bone"
        Thing { part: true, simulated: false, posed: true, constrained: false, pushed: false },
        [] [];
    /// A body on legs, which walks along a path or follows a thing.
    Walker "walker"
        Thing { part: false, simulated: false, posed: true, constrained: false, pushed: false },
        [rig::WALKER, rig::BONES, scene::SHAPED, LOOKS] [];
    /// A part of a walker, at the end of a leg.
    Foot "foot"
        Thing { part: true, simulated: false, posed: true, constrained: false, pushed: false },
        [] [];
    /// Many like members, each of which steers by its desires.
    Crowd "crowd"
        Thing { part: false, simulated: true, posed: false, constrained: false, pushed: false },
        [crowd::START, crowd::TRAITS, crowd::FIELDS] [];
    /// One of a crowd, as `members[i]` or `self` gives it. It also has the attributes in the crowd's `with`.
    Member "member"
        Thing { part: true, simulated: true, posed: true, constrained: false, pushed: false },
        [] [];
    /// Variants of the model to compare, which `diorama sweep` runs.
    Experiment "experiment" Experiment, [run::EXPERIMENT] [];
    /// The way from one element to the next, written `a -> b`.
    Route "route" Route, [route::FIELDS] [];
    /// How long and how often the model runs.
    Run "run" Settings, [run::FIELDS] [];
    /// What holds for the whole scene.
    World "world" Settings, [body::CONTACTS, soft::AIR, scene::WORLD] [];
}

/// The fields of a buffer.
pub mod buffer {
    use crate::catalog::field::{TIME_OR_UNLIMITED, TIME_SPAN, UNLIMITED};
    use crate::catalog::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

    fields! { FIELDS:
        /// How many loads it holds.
        CAPACITY "capacity": Accepts::Count(PositiveOrUnlimited), Fixed, UNLIMITED, "10";
        /// The least time that a load stays. Loads that are ready pass those that are not.
        DWELL "dwell": TIME_SPAN, EachLoad, Number(0.0), "2 min";
        /// A load that is still here after this long is dropped (reneging).
        PATIENCE "patience": TIME_OR_UNLIMITED, EachLoad, UNLIMITED, "10 min";
        /// How many loads are created here at time 0.
        INITIAL "initial": Accepts::Count(NotNegative), Fixed, Number(0.0), "5";
        /// The type of the initial loads.
        LOAD "load": Accepts::LoadType, EachTime, PlainLoad, "Pallet";
    }
}

impl Kind {
    /// The kinds that are written as `kind name { … }`.
    pub fn declarable() -> impl Iterator<Item = Kind> {
        Kind::ALL
            .iter()
            .copied()
            .filter(|kind| kind.is_declarable())
    }

    fn is_declarable(self) -> bool {
        let is_named = !matches!(self.category(), Category::Route | Category::Settings);
        is_named && !self.is_part()
    }

    /// Whether it is only ever a part of another, and is not written at all.
    pub fn is_part(self) -> bool {
        Kinds::PARTS.has(self)
    }

    /// The kinds that are written as `kind { … }`.
    pub const SETTINGS: [Kind; 2] = [Kind::Run, Kind::World];

    /// The one of [`Kind::SETTINGS`] with this name.
    pub fn of_settings(name: &str) -> Option<Kind> {
        Kind::SETTINGS.into_iter().find(|kind| kind.name() == name)
    }

    /// Its name with an article, for messages: "a station".
    pub fn with_article(self) -> String {
        let starts_with_vowel = self.name().starts_with(['a', 'e', 'i', 'o']);
        let article = if starts_with_vowel { "an" } else { "a" };
        format!("{article} {}", self.name())
    }

    /// Its fields, in the order of the reference pages.
    pub fn fields(self) -> impl Iterator<Item = &'static FieldSpec> {
        self.field_groups()
            .iter()
            .flat_map(|group| group.iter().copied())
    }

    pub fn field(self, name: &str) -> Option<&'static FieldSpec> {
        self.fields().find(|field| field.name == name)
    }
}
