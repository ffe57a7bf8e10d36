//! The built-in functions and constants.

/// Declares [`Builtin`]. A row is `Variant "name" [required parameters] [optional parameters];`.
macro_rules! builtins {
    ($($(#[doc = $doc:literal])+ $builtin:ident $name:literal [$($required:literal),*] [$($optional:literal),*];)*) => {
        /// A built-in function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin { $($(#[doc = $doc])+ $builtin),* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$builtin),*];

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$builtin => $name),* }
            }

            /// Its name as a message writes it.
            pub fn quoted(self) -> &'static str {
                match self { $(Builtin::$builtin => concat!("`", $name, "`")),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Builtin::$builtin => concat!($($doc),+).trim_ascii()),* }
            }

            /// The names of its parameters, the required ones first.
            pub fn parameters(self) -> &'static [&'static str] {
                match self { $(Builtin::$builtin => &[$($required,)* $($optional),*]),* }
            }

            /// How many parameters are required.
            pub fn required(self) -> usize {
                match self { $(Builtin::$builtin => <[&str]>::len(&[$($required),*])),* }
            }
        }
    };
}

builtins! {
    /// The size of `x`, without its sign.
    Abs "abs" ["x"] [];
    /// The least of its arguments, or of one list. Blanks are left out.
    Min "min" ["x"] [];
    /// The greatest of its arguments, or of one list. Blanks are left out.
    Max "max" ["x"] [];
    /// `x`, kept between `min` and `max`.
    Clamp "clamp" ["x", "min", "max"] [];
    /// The whole number at or below `x`.
    Floor "floor" ["x"] [];
    /// The whole number at or above `x`.
    Ceil "ceil" ["x"] [];
    /// The whole number nearest to `x`.
    Round "round" ["x"] [];
    /// The remainder of `a` ÷ `b`, with the sign of `b`.
    Mod "mod" ["a", "b"] [];
    /// The square root.
    Sqrt "sqrt" ["x"] [];
    /// e to the power of `x`.
    Exp "exp" ["x"] [];
    /// The natural logarithm.
    Ln "ln" ["x"] [];
    /// The sine of an angle.
    Sin "sin" ["angle"] [];
    /// The cosine of an angle.
    Cos "cos" ["angle"] [];
    /// The tangent of an angle.
    Tan "tan" ["angle"] [];
    /// The angle whose sine is `x`.
    Asin "asin" ["x"] [];
    /// The angle whose cosine is `x`.
    Acos "acos" ["x"] [];
    /// The angle from +X to the point (`x`, `y`).
    Atan2 "atan2" ["y", "x"] [];
    /// The value a share `t` of the way from `a` to `b`.
    Lerp "lerp" ["a", "b", "t"] [];
    /// Rises smoothly from 0 at `from` to 1 at `to`.
    Smoothstep "smoothstep" ["from", "to", "x"] [];
    /// The cubic that leaves `a` with one slope and reaches `b` with another, a share `t` of the way along.
    Hermite "hermite" ["a", "slope_a", "b", "slope_b", "t"] [];
    /// Smooth noise from −1 to 1, of a number or a vector.
    Noise "noise" ["x"] [];
    /// The length of a vector or a curve.
    Length "length" ["v"] [];
    /// The distance between two points.
    Distance "distance" ["a", "b"] [];
    /// The vector of length 1 that points the same way.
    Normalize "normalize" ["v"] [];
    /// The dot product.
    Dot "dot" ["a", "b"] [];
    /// The cross product.
    Cross "cross" ["a", "b"] [];
    /// The angle between two vectors.
    Angle "angle" ["a", "b"] [];
    /// A vector turned about `axis`, or about Z.
    Rotate "rotate" ["v", "angle"] ["axis"];
    /// Whether `x` has a value. A blank has none, and nor has a statistic of no observations.
    Has "has" ["x"] [];
    /// How many members a list has, blanks included, or how many characters a text.
    Len "len" ["list"] [];
    /// The sum of a list. Blanks are left out.
    Sum "sum" ["list"] [];
    /// The mean of a list or of a distribution. Blanks are left out.
    Mean "mean" ["list"] [];
    /// A list in rising order, without its blanks. With `by`, a list of one key for each member, it is in the order of those.
    Sort "sort" ["list"] ["by"];
    /// A list without its repeats and blanks, in the order of first appearance.
    Unique "unique" ["list"] [];
    /// Its arguments, lists or texts, joined end to end.
    Concat "concat" ["a"] [];
    /// A list of lists as one list.
    Flatten "flatten" ["lists"] [];
    /// `count` evenly spaced values, with both ends.
    Linspace "linspace" ["from", "to", "count"] [];
    /// Its arguments as one text.
    Text "text" ["x"] [];
    /// The first record whose fields equal the other named arguments, as in `lookup(rows, part: "A")`.
    Lookup "lookup" ["rows"] ["default"];
    /// A value that changes with the clock: each of `values` holds from its time in `at`.
    Steps "steps" ["at", "values"] ["repeat"];
    /// The rows of a CSV file, as a list of records.
    Table "table" ["path"] ["start", "encoding", "units", "text", "empty", "decimal", "dates", "separator", "header", "footer"];
    /// The records and lists of a JSON file. A `null`, or a field that a record lacks, is blank.
    Json "json" ["path"] [];
    /// An error with this message, if it is reached before the run. A template refuses its arguments with it.
    Error "error" ["message"] ["help"];
    /// Draws evenly between `min` and `max`.
    Uniform "uniform" ["min", "max"] [];
    /// Draws the gaps between events that come at random.
    Exponential "exponential" ["mean"] [];
    /// Draws the sum of `k` like exponential stages.
    Erlang "erlang" ["mean", "k"] [];
    /// Draws from the bell curve.
    Normal "normal" ["mean", "sd"] [];
    /// Draws between `min` and `max`, most often near `mode`.
    Triangular "triangular" ["min", "mode", "max"] [];
    /// Draws a value whose logarithm is normal. `mean` and `sd` are of the value.
    Lognormal "lognormal" ["mean", "sd"] [];
    /// Draws from the gamma distribution.
    Gamma "gamma" ["mean", "sd"] [];
    /// Draws from the Weibull distribution.
    Weibull "weibull" ["scale", "shape"] [];
    /// Draws a whole number, with both ends included.
    UniformInt "uniform_int" ["min", "max"] [];
    /// True with the probability `p`.
    Chance "chance" ["p"] [];
    /// Draws one of `values`, evenly or by `weights`. One that is blank, or whose weight is, never comes.
    Choice "choice" ["values"] ["weights"];
    /// A list of `n` draws.
    Draws "draws" ["n", "distribution"] [];
    /// A box with these sides, or a cube. Like all solids, it is centred.
    Box "box" ["size"] [];
    /// A ball.
    Sphere "sphere" ["radius"] [];
    /// A ball with a radius for each axis.
    Ellipsoid "ellipsoid" ["radii"] [];
    /// A cylinder along Z.
    Cylinder "cylinder" ["radius", "height"] [];
    /// A cylinder of this `height` along Z, with half a ball at each end.
    Capsule "capsule" ["radius", "height"] [];
    /// The endless floor, z = 0.
    Plane "plane" [] [];
    /// The shape in an STL, OBJ, glTF or USD file. STL and OBJ need a `unit`, such as `1 mm`.
    Mesh "mesh" ["path"] ["unit", "at", "turn"];
    /// The surface through curves that have equally many points. If `closed`, the last joins the first.
    Loft "loft" ["sections"] ["closed"];
    /// A bar that stands on each of a list of curves. By default it is 5 cm wide and 5 mm high: a line on the floor.
    Stroke "stroke" ["curves"] ["width", "height"];
    /// The curves of a DXF file, or of one `layer` or a list of them. `unit` replaces the unit that the file names.
    Drawing "drawing" ["path"] ["layer", "unit"];
    /// The curve that goes straight from point to point.
    Polyline "polyline" ["points"] ["closed"];
    /// A level part of a circle, anticlockwise from the angle `from`.
    Arc "arc" ["center", "radius", "from", "sweep"] ["segments"];
    /// A level circle.
    Circle "circle" ["center", "radius"] ["segments"];
    /// A smooth curve through the points. It is closed if the last is the first.
    Spline "spline" ["points"] ["tension", "continuity", "bias"];
    /// The B-spline that CAD files describe by control points, knots and perhaps weights.
    Nurbs "nurbs" ["points", "degree", "knots"] ["weights"];
    /// The `position` and `direction` at a share of a curve's length.
    Along "along" ["curve", "share"] [];
    /// The `position` and `normal` of the point on a thing's shape that is nearest to `point`.
    Closest "closest" ["thing", "point"] [];
    /// The `position` and `normal` of the point on a thing's shape that lies under or over `point`.
    Below "below" ["thing", "point"] [];
    /// The level rectangle between two corners, as a record of `min` and `max`.
    Rect "rect" ["min", "max"] [];
    /// Seeded points in a rectangle or evenly along a curve. With `directions: true`, each is a `position` and a
    /// `direction`.
    Scatter "scatter" ["count", "over"] ["spacing", "margin", "jitter", "seed", "directions"];
    /// The `turn` by an angle about an axis.
    Rotation "rotation" ["axis", "angle"] [];
    /// A point in a thing's own coordinates, in those of the world.
    ToWorld "to_world" ["thing", "point"] [];
    /// A value that passes smoothly through `values` at the times `at`. Angles go the shortest way.
    Keys "keys" ["at", "values"] ["tension", "continuity", "bias", "smooth", "repeat", "time"];
    /// The `angle` about +Y and the `center` of an ellipse that has rolled along +X, from half-axis `a` level.
    Rolling "rolling" ["a", "b", "distance"] [];
    /// The rule that points a thing's `axis`, or else its +X, at a target.
    LookAt "look_at" ["target"] ["axis"];
    /// The rule that takes over the `parts` of another thing's placement: `"at"`, `"turn"` and `"scale"`, or all.
    Copy "copy" ["source"] ["parts"];
    /// The rule that keeps a thing's position and turn within bounds.
    Limit "limit" [] ["min", "max", "min_turn", "max_turn"];
    /// The rule that places a thing inside another, as a `parent` does.
    ChildOf "child_of" ["parent"] [];
    /// The rule that puts a thing at a share of a curve's length, facing along it unless `orient` is false.
    Follow "follow" ["curve", "share"] ["orient"];
    /// The rule that puts a thing on the nearest point of a surface, upright on it unless `orient` is false.
    OnSurface "on_surface" ["surface"] ["orient"];
    /// The rule that brings the tip of a rig to a target, bending toward the point `pole`.
    Reach "reach" ["target"] ["pole"];
    /// Desires to go this way at full speed. A formula of `self.position` makes it a flow field.
    Head "head" ["direction"] ["weight"];
    /// Desires to turn smoothly at random.
    Wander "wander" [] ["strength", "weight"];
    /// Desires to go to a point or thing at full speed.
    Seek "seek" ["target"] ["weight"];
    /// Desires to go from a point or thing at full speed.
    Flee "flee" ["target"] ["weight"];
    /// Desires to circle a point or thing.
    MothSeek "moth_seek" ["target"] ["radius", "weight"];
    /// Desires to go to a point or thing, to slow down inside `slowing`, and to stop there.
    Arrive "arrive" ["target"] ["slowing", "weight"];
    /// Desires to head for where a moving point or thing will be.
    Pursue "pursue" ["target"] ["weight"];
    /// Desires to move as a point or thing does, at an offset in the world.
    Shadow "shadow" ["target"] ["offset", "weight"];
    /// Desires to go along a guide curve, within `radius` of it.
    FollowCurve "follow_curve" ["curve"] ["radius", "weight"];
    /// Desires to keep at `height` from a thing's surface.
    FollowSurface "follow_surface" ["thing"] ["height", "weight"];
    /// Desires to steer round these things. A member of a crowd never enters one.
    Avoid "avoid" ["obstacles"] ["weight"];
    /// Desires the mean velocity of the neighbours in sight.
    Align "align" [] ["weight"];
    /// Desires to go toward the centre of the neighbours in sight.
    Cohere "cohere" [] ["weight"];
    /// Desires to go away from the neighbours that are `within` a distance.
    Separate "separate" [] ["within", "weight"];
    /// Desires to stay at a distance from the nearest neighbours.
    KeepDistance "keep_distance" ["distance"] ["weight"];
    /// In a `report` or an `expect`: the value at one moment of the run.
    AtTime "at_time" ["time", "value"] [];
    /// In a `report` or an `expect`: the greatest value in the span of the results, or `during` an interval.
    Highest "highest" ["value"] ["during"];
    /// The same for the least value.
    Lowest "lowest" ["value"] ["during"];
    /// The same for the mean over time. Of a condition, it is the share of time in which that holds.
    Average "average" ["value"] ["during"];
    /// In a `report` or an `expect`: the value that has the share `p` of a `lead`, a `wait`, a `stay` or a tally below it.
    Percentile "percentile" ["of", "p"] [];
    /// In a `report` or an `expect`: the share of a `lead`, a `wait`, a `stay` or a tally that is at most `limit`. Of a
    /// `wait`, that is the service level.
    ShareWithin "share_within" ["of", "limit"] [];
    /// The `slots` of a rack, each `{ at, bay, level, side }`: bays along +X and levels upward, in cells of this `size`. Two
    /// `sides` have an `aisle` between them.
    Shelves "shelves" ["bays", "levels", "size"] ["sides", "aisle"];
    /// A fleet's time from rest to rest between two nodes or points, with no load and no traffic.
    TripTime "trip_time" ["fleet", "from", "to"] [];
    /// In `needs`: whichever of these resources is free first. In a route's `by`: whichever of these fleets can be there first.
    Any "any" ["resource"] [];
    /// The event of the clock reaching a time, or each in a list.
    At "at" ["time"] [];
    /// An event that comes round, first after one period.
    Every "every" ["period"] [];
    /// The event of a condition turning true.
    When "when" ["condition"] [];
}

impl Builtin {
    pub fn from_name(name: &str) -> Option<Builtin> {
        Builtin::ALL
            .iter()
            .copied()
            .find(|builtin| builtin.name() == name)
    }

    /// Whether it takes any number of further arguments by position.
    pub fn takes_more(self) -> bool {
        matches!(
            self,
            Builtin::Min | Builtin::Max | Builtin::Concat | Builtin::Text | Builtin::Any
        )
    }
}

/// Declares [`Constant`]. A row is `Variant "name";`.
macro_rules! constants {
    ($($(#[doc = $doc:literal])+ $constant:ident $name:literal;)*) => {
        /// A name that every model has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Constant { $($(#[doc = $doc])+ $constant),* }

        impl Constant {
            pub const ALL: &[Constant] = &[$(Constant::$constant),*];

            pub fn name(self) -> &'static str {
                match self { $(Constant::$constant => $name),* }
            }

            pub fn doc(self) -> &'static str {
                match self { $(Constant::$constant => concat!($($doc),+).trim_ascii()),* }
            }
        }
    };
}

constants! {
    /// Half a turn, in radians, as a plain number.
    Pi "pi";
    /// More than any number. It fits any dimension.
    Unlimited "unlimited";
    /// The type of load that a source makes when it names none.
    PlainLoad "Load";
    /// In `setup`, `pick` and `fits`, the key that the server was last set up for. In a fleet's `pick`, the sender of the
    /// vehicle's last job.
    Previous "previous";
    /// In a fleet's `pick`, the job at hand: `empty` and `loaded` are the lengths of its two ways, `wait` is the time since
    /// the call, and `sender` and `target` are its elements.
    Trip "trip";
    /// In a rack's `put` and `fits`, the record of the slot at hand. In a fleet's `load_time` and `unload_time`, that of the
    /// load's slot, or a blank at an end that is no rack.
    Slot "slot";
    /// In a fleet's `stop_time` and `stop_when`, and at its event `stop`, the record of the stop at hand, from a route's `via`.
    Stop "stop";
    /// The number of the server at hand, from 0: in a station's formulas for one server, in a breakdown, and at their events.
    Server "server";
    /// In the fields of a source with `on`, the load of the event.
    Cause "cause";
    /// The time on the clock.
    Now "now";
    /// The load at hand.
    Load "load";
    /// The element whose field this is; in a crowd's fields and rules, each member.
    This "self";
    /// The results of the whole model.
    Total "total";
    /// The settings of the run.
    Run "run";
    /// The settings of the scene.
    World "world";
}

impl Constant {
    pub fn from_name(name: &str) -> Option<Constant> {
        Constant::ALL
            .iter()
            .copied()
            .find(|constant| constant.name() == name)
    }

    /// Whether a model may not declare this name.
    pub fn is_reserved(self) -> bool {
        !matches!(
            self,
            Constant::Pi
                | Constant::Unlimited
                | Constant::PlainLoad
                | Constant::Previous
                | Constant::Trip
                | Constant::Slot
                | Constant::Stop
                | Constant::Server
                | Constant::Cause
        )
    }
}
