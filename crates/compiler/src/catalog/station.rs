//! The fields of stations, combiners and separators.

use super::field::{TIME_OR_UNLIMITED, TIME_SPAN, UNLIMITED};
use super::{Absent::*, Accepts, Bounds::*, FieldSpec, Timing::*};

fields! { WORK:
    /// How long the work takes, evaluated at each start.
    TIME "time": TIME_SPAN, EachJob, Required, "30 s";
}

fields! { HANDLING:
    /// How long the packing or unpacking takes, evaluated at each start.
    HANDLING_TIME "time": TIME_SPAN, EachJob, Number(0.0), "30 s";
}

fields! { FIELDS:
    /// How many loads or batches it works on at once. A roster changes that through `steps`, down to 0.
    SERVERS "servers": Accepts::Count(NotNegativeOrUnlimited), Stepped, Number(1.0), "2";
    /// How many loads can wait in it for a server.
    QUEUE "queue": Accepts::Count(NotNegativeOrUnlimited), Fixed, Number(0.0), "5";
    /// The time to set up (a changeover), before a server's first load and whenever `setup_key` changes.
    SETUP "setup": TIME_SPAN, EachChange, Nothing, "5 min";
    /// What a setup is for. Without it, that is the load's type. A blank needs no setup.
    SETUP_KEY "setup_key": Accepts::Key, EachLoad, Nothing, "load.family";
    /// What each server is set up for at the start.
    INITIAL_KEY "initial_key": Accepts::Key, Fixed, Nothing, "\"A\"";
    /// How long after its oldest load a batch or a part load is closed.
    MAX_WAIT "max_wait": TIME_OR_UNLIMITED, Fixed, UNLIMITED, "10 min";
    /// The resources that it seizes, and holds through setup and work: one, a list (all at once) or `any(ann, bob)`.
    NEEDS "needs": Accepts::Needs, EachJob, Nothing, "operator";
    /// The resources for the setup, in place of `needs`.
    SETUP_NEEDS "setup_needs": Accepts::Needs, EachJob, Nothing, "setter";
    /// The resources are let go after this much of the work.
    ATTENDED "attended": TIME_OR_UNLIMITED, EachJob, Nothing, "10 s";
    /// Requests for resources are served lowest first. The keys of a list are compared in turn.
    PRIORITY "priority": Accepts::Rank, EachJob, Number(0.0), "1";
    /// Urgent work interrupts other work (pre-emption): a load takes the server of one that is worse by `order`, and a
    /// request the resources of work that is worse by `priority`.
    PREEMPTS "preempts": Accepts::Bool, Fixed, Bool(false), "true";
    /// How its work goes on after it has been pre-empted: with the time that was left, or with the same drawn time again.
    RESUME "resume": Accepts::Choice(&["continue", "restart"]), Fixed, Text("continue"), "\"restart\"";
    /// The placed thing on which its loads ride in a replay or an export. The station itself is then not drawn.
    HOLDER "holder": Accepts::Placed, Fixed, Nothing, "bench";
}

fields! { WAITING:
    /// A server takes only the loads for which this holds, and others do not hold those up.
    FITS "fits": Accepts::Bool, WatchedJob, Bool(true), "server == 0 or load is Rush";
    /// A load whose setup or work has not begun after this long is dropped (reneging).
    PATIENCE "patience": TIME_OR_UNLIMITED, EachLoad, UNLIMITED, "10 min";
}

fields! { BATCHING:
    /// How many loads a server works on together. With a range or a formula, they wait in the queue until there are the
    /// least, and it takes up to the most.
    BATCH "batch": Accepts::BatchSizes, WatchedLoad, Number(1.0), "4";
    /// Only loads with the same key share a batch.
    BATCH_KEY "batch_key": Accepts::Key, EachLoad, Nothing, "load.recipe";
}

fields! { COMBINER:
    /// It takes only loads whose value equals the carrier's, from anywhere in the buffer before it.
    MATCH "match": Accepts::Key, EachLoad, Nothing, "load.order";
}

fields! { SEPARATOR:
    /// It turns one load into so many, and does not unpack.
    COPIES "copies": Accepts::Count(Positive), EachJob, Nothing, "3";
}
