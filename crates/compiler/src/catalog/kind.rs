//! The kinds of element, with their fields, results, live state and events.

use super::{
    FieldSpec, ResultSpec, belt, body, buffer, control, element, load, people, result, rig, route,
    run, scene, soft, source, station, vehicle,
};

macro_rules! kinds {
    ($($(#[doc = $doc:literal])+ $kind:ident $name:literal [$($fields:expr),*] [$($results:ident),*];)*) => {
        /// Whatever has fields. Routes and settings have no name of their own, and are written differently.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind { $($(#[doc = $doc])+ $kind),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Kind::$kind => $name),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Kind::$kind => concat!($($doc),+).trim_ascii()),* }
            }

            fn field_groups(self) -> &'static [&'static [&'static FieldSpec]] {
                match self { $(Kind::$kind => &[$($fields),*]),* }
            }

            pub fn results(self) -> &'static [&'static [ResultSpec]] {
                match self { $(Kind::$kind => &[$(result::$results),*]),* }
            }
        }
    };
}

use element::{LOOKS, PLACEMENT, SENDER, SHIFT_WORK, WAITING_LINE};

kinds! {
    /// A type of load.
    Load "load" [load::FIELDS, scene::SHAPED, LOOKS] [];
    /// Creates loads. With none of `every`, `rate`, `arrivals` and `on`, it always has one ready.
    Source "source" [source::FIELDS, SHIFT_WORK, SENDER, PLACEMENT, LOOKS] [PASSAGE, CREATION];
    /// Holds loads until they can move on.
    Buffer "buffer" [buffer::FIELDS, WAITING_LINE, SENDER, PLACEMENT, LOOKS] [PASSAGE, CREATION];
    /// Works on loads.
    Station "station"
        [station::WORK, station::FIELDS, station::BATCHING, WAITING_LINE, SHIFT_WORK, SENDER, PLACEMENT, LOOKS]
        [PASSAGE, STATION];
    /// A station that takes loads from each incoming route. The first of the route written first carries the others.
    Combiner "combiner"
        [station::HANDLING, station::FIELDS, station::COMBINER, WAITING_LINE, SHIFT_WORK, SENDER, PLACEMENT, LOOKS]
        [PASSAGE, STATION];
    /// A station that unpacks what a load carries, carrier last, or makes copies of it.
    Separator "separator"
        [
            station::HANDLING, station::FIELDS, station::BATCHING, station::SEPARATOR, WAITING_LINE, SHIFT_WORK, SENDER,
            PLACEMENT, LOOKS
        ]
        [PASSAGE, STATION];
    /// A conveyor.
    Belt "belt" [belt::FIELDS, SHIFT_WORK, SENDER, PLACEMENT, LOOKS] [PASSAGE, BELT];
    /// A photo-eye on a belt.
    Sensor "sensor" [belt::SENSOR, PLACEMENT, LOOKS] [SENSOR];
    /// A valve that holds no load. It opens by a cycle or by a condition.
    Gate "gate" [control::GATE, SENDER, PLACEMENT, LOOKS] [PASSAGE, GATE];
    /// Takes every load out of the model.
    Sink "sink" [PLACEMENT, LOOKS] [PASSAGE, DELIVERY];
    /// People or tools that stations and repairs share.
    Resource "resource" [people::RESOURCE, SHIFT_WORK, PLACEMENT, LOOKS] [RESOURCE];
    /// Working hours.
    Shift "shift" [people::SHIFT, PLACEMENT, LOOKS] [];
    /// Makes stations, belts or vehicles fail.
    Breakdown "breakdown" [people::BREAKDOWN, PLACEMENT, LOOKS] [BREAKDOWN];
    /// A statistic of your own.
    Tally "tally" [control::TALLY, PLACEMENT, LOOKS] [TALLIED, GROUPS];
    /// A place where paths meet, and where vehicles stop.
    Node "node" [vehicle::NODE_FIELDS, &[element::TURN], LOOKS] [];
    /// Straight segments from node to node, for vehicles and people.
    Path "path" [vehicle::PATH_FIELDS, PLACEMENT, LOOKS] [];
    /// A fleet of like vehicles, which carry loads along the routes that name it.
    Vehicle "vehicle" [vehicle::FIELDS, SHIFT_WORK, PLACEMENT, LOOKS] [PASSAGE, VEHICLE, FLEET];
    /// A shape in the scene; or without one, a group or a marker.
    Object "object" [scene::SHAPED, scene::PLACE, scene::OBJECT, LOOKS] [];
    /// A light.
    Lamp "lamp" [scene::PLACE, scene::LAMP, LOOKS] [];
    /// A point of view for replays and exports.
    Camera "camera" [scene::PLACE, scene::CAMERA] [];
    /// A USD file, with its hierarchy and animation, brought to metres and Z up.
    Stage "stage" [scene::STAGE, scene::PLACE] [];
    /// A rigid solid that falls, collides and slides; or one that is fixed or driven, which others collide with.
    Body "body" [body::FORM, LOOKS, body::MATTER, body::FIELDS] [];
    /// Holds two bodies together, or one to the world.
    Joint "joint" [body::JOINT] [];
    /// Makes bodies in a box, never overlapping: those that it pours, and one of each load that comes to it.
    Inlet "inlet" [super::bulk::POURING, super::bulk::INLET] [BODIES, INLET, PASSAGE];
    /// Removes or marks the bodies whose centres enter a box. A body that is a load goes on along its routes.
    Outlet "outlet" [super::bulk::OUTLET, SENDER, PLACEMENT, LOOKS] [BODIES, PASSAGE];
    /// A point with a mass.
    Particle "particle" [soft::PARTICLE, soft::RESTING, LOOKS] [];
    /// Pulls or pushes its two ends toward a length.
    Spring "spring" [soft::SPRING, LOOKS] [];
    /// An angular spring, which works to keep the angle of three particles.
    Bend "bend" [soft::BEND] [];
    /// A surface with a spring for every edge of its shape.
    Cloth "cloth" [soft::CLOTH, soft::RESTING, LOOKS] [];
    /// Pushes particles, bodies or cloth by a formula.
    Force "force" [soft::FORCE, super::crowd::STEERING] [];
    /// Moves a thing by a rule, in world coordinates. Those on one thing are applied in written order.
    Constraint "constraint" [rig::CONSTRAINT] [];
    /// A chain of bones, which a constraint can make `reach`.
    Rig "rig" [rig::RIG, rig::BONES, scene::PLACE, LOOKS] [];
    /// A part of a rig. Its origin is at its joint, and it lies along its +X.
    Bone "bone" [] [];
    /// A body on legs, which walks along a path or follows a thing.
    Walker "walker" [rig::WALKER, rig::BONES, scene::SHAPED, LOOKS] [];
    /// A part of a walker, at the end of a leg.
    Foot "foot" [] [];
    /// Many like members, each of which steers by its desires.
    Crowd "crowd" [super::crowd::START, super::crowd::TRAITS, super::crowd::FIELDS] [];
    /// One of a crowd, as `members[i]` or `self` gives it. It also has the attributes in the crowd's `with`.
    Member "member" [] [];

    /// Variants of the model to compare, which `diorama sweep` runs.
    Experiment "experiment" [run::EXPERIMENT] [];
    /// The way from one element to the next, written `a -> b`.
    Route "route" [route::FIELDS] [];
    /// How long and how often the model runs.
    Run "run" [run::FIELDS] [];
    /// What holds for the whole scene.
    World "world" [body::CONTACTS, soft::AIR, scene::WORLD] [];
}

impl Kind {
    /// The kinds that are written as `kind name { … }`.
    pub fn declarable() -> impl Iterator<Item = Kind> {
        Kind::ALL.iter().copied().filter(|kind| {
            !matches!(kind, Kind::Route | Kind::Run | Kind::World) && !kind.is_part()
        })
    }

    /// Whether it is only ever a part of another, and is not written at all.
    pub fn is_part(self) -> bool {
        Kinds::PARTS.has(self)
    }

    /// The kinds that are written as `kind { … }`.
    pub const SETTINGS: [Kind; 2] = [Kind::Run, Kind::World];

    pub fn of_settings(name: &str) -> Option<Kind> {
        Kind::SETTINGS.into_iter().find(|kind| kind.name() == name)
    }

    pub fn from_name(name: &str) -> Option<Kind> {
        Kind::declarable().find(|kind| kind.name() == name)
    }

    /// For messages: "a station".
    pub fn with_article(self) -> String {
        format!(
            "{} {}",
            if self.name().starts_with(['a', 'e', 'i', 'o']) {
                "an"
            } else {
                "a"
            },
            self.name()
        )
    }

    pub fn fields(self) -> impl Iterator<Item = &'static FieldSpec> {
        self.field_groups()
            .iter()
            .flat_map(|group| group.iter().copied())
    }

    pub fn field(self, name: &str) -> Option<&'static FieldSpec> {
        self.fields().find(|field| field.name == name)
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u64);

impl Kinds {
    pub const STATIONS: Kinds = Kinds::only(Kind::Station)
        .and(Kind::Combiner)
        .and(Kind::Separator);
    /// The kinds that stand in a scene, and take no part in the flow.
    pub const THINGS: Kinds = Kinds::of(&[
        Kind::Object,
        Kind::Lamp,
        Kind::Camera,
        Kind::Stage,
        Kind::Rig,
        Kind::Walker,
    ])
    .union(Kinds::PARTS)
    .union(Kinds::SIMULATED)
    .union(Kinds::UNPOSED);
    /// The things that come with another.
    pub const PARTS: Kinds = Kinds::of(&[Kind::Bone, Kind::Foot, Kind::Member]);
    /// The things that an engine moves. Their other fields are not needed to place them, so they may read each other.
    pub const SIMULATED: Kinds = Kinds::of(&[
        Kind::Body,
        Kind::Joint,
        Kind::Particle,
        Kind::Spring,
        Kind::Cloth,
        Kind::Crowd,
        Kind::Member,
    ]);
    /// The things whose `at`, `turn` and `scale`, if they have any, are not a placement.
    pub const UNPOSED: Kinds = Kinds::of(&[
        Kind::Joint,
        Kind::Spring,
        Kind::Bend,
        Kind::Force,
        Kind::Crowd,
    ]);
    /// The kinds that can break down.
    pub const FAILING: Kinds = Kinds::STATIONS.and(Kind::Belt).and(Kind::Vehicle);
    /// The kinds that routes join.
    pub const PASSED: Kinds = Kinds::of(&[
        Kind::Source,
        Kind::Buffer,
        Kind::Belt,
        Kind::Gate,
        Kind::Sink,
    ])
    .union(Kinds::STATIONS)
    .union(Kinds::OPENINGS);
    /// The kinds at which bodies come and go.
    pub const OPENINGS: Kinds = Kinds::only(Kind::Inlet).and(Kind::Outlet);

    pub const fn only(kind: Kind) -> Kinds {
        Kinds(1 << kind as u8)
    }

    pub const fn of(kinds: &[Kind]) -> Kinds {
        match kinds {
            [] => Kinds(0),
            [first, rest @ ..] => Kinds::of(rest).and(*first),
        }
    }

    pub const fn and(self, kind: Kind) -> Kinds {
        self.union(Kinds::only(kind))
    }

    pub const fn union(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub fn has(self, kind: Kind) -> bool {
        self.covers(Kinds::only(kind))
    }

    pub fn covers(self, other: Kinds) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL
            .iter()
            .copied()
            .filter(move |&kind| self.has(kind))
    }
}

/// Declares the members that some kinds have beside their fields and results.
macro_rules! members {
    ($(#[$about:meta])* $set:ident: $($(#[doc = $doc:literal])+ $member:ident $name:literal $kinds:expr;)*) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $set { $($(#[doc = $doc])+ $member),* }

        impl $set {
            pub fn of(kind: Kind) -> impl Iterator<Item = $set> {
                [$($set::$member),*].into_iter().filter(move |member| member.kinds().has(kind))
            }

            pub fn name(self) -> &'static str {
                match self { $($set::$member => $name),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $($set::$member => concat!($($doc),+).trim_ascii()),* }
            }

            pub fn kinds(self) -> Kinds {
                match self { $($set::$member => $kinds),* }
            }
        }
    };
}

members! {
    /// What a formula can ask of an element during the run.
    Live:
    /// How many loads are in it, its queue included.
    Content "content" Kinds::PASSED.and(Kind::Vehicle);
    /// Whether it is broken down.
    IsDown "is_down" Kinds::FAILING;
    /// Whether loads may pass.
    IsOpen "is_open" Kinds::only(Kind::Gate);
    /// Whether the shift is on.
    IsOn "is_on" Kinds::only(Kind::Shift);
    /// Whether a load is in front of it.
    IsCovered "is_covered" Kinds::only(Kind::Sensor);
    /// Whether it has been covered for its `delay`, and not yet clear for its `clear_delay`.
    IsBlocked "is_blocked" Kinds::only(Kind::Sensor);
    /// How many units are free.
    Free "free" Kinds::only(Kind::Resource);
    /// For a scene: the share of its present work that is done. It is 0 with no work, and 1 until the load has left.
    Progress "progress" Kinds::STATIONS;
    /// How many bodies it has made, removed or marked since time 0. After the run, it is the result of that name.
    Count "count" Kinds::OPENINGS;
    /// The mass of those bodies.
    TotalMass "total_mass" Kinds::OPENINGS;
}

members! {
    /// What can happen at an element.
    Event:
    /// A load comes in.
    Enter "enter" Kinds::PASSED.and(Kind::Vehicle);
    /// A load goes out.
    Leave "leave" Kinds::PASSED.and(Kind::Vehicle);
    /// A load is dropped.
    Drop "drop" Kinds::only(Kind::Source).and(Kind::Buffer).and(Kind::Inlet);
    /// Work on a load starts.
    Start "start" Kinds::STATIONS;
    /// Work on a load ends.
    Finish "finish" Kinds::STATIONS;
    /// A load's head reaches it.
    Cover "cover" Kinds::only(Kind::Sensor);
    /// A load's tail passes it.
    Uncover "uncover" Kinds::only(Kind::Sensor);
    /// It becomes blocked.
    Block "block" Kinds::only(Kind::Sensor);
    /// It stops being blocked.
    Clear "clear" Kinds::only(Kind::Sensor);
    /// Something that it covers fails.
    Fail "fail" Kinds::only(Kind::Breakdown);
    /// A repair ends.
    Repaired "repaired" Kinds::only(Kind::Breakdown);
    /// A frame begins. A rule runs once for each member, which is `self`.
    Step "step" Kinds::only(Kind::Crowd);
}

impl Event {
    /// Whether `load` has a meaning at this event.
    pub fn has_load(self) -> bool {
        !matches!(
            self,
            Event::Block | Event::Clear | Event::Fail | Event::Repaired | Event::Step
        )
    }
}
