//! Rosters, patience at a station, and loads that no server takes.

models! {
    // Load 2 has a server from 1 s, but gets no agent in time. Load 3 never has a server.
    loads_give_up_on_a_server_and_in_the_queue: runs(
        "resource agent; source calls { arrivals: [0, 1, 1] s }; sink lost
        station talk { time: 9 s, servers: 2, queue: 1, needs: agent, patience: if load.id == 3 { 2 s } else { 4 s } }
        calls -> talk -> out; talk -> lost { dropped: true }
        expect talk.dropped == 2 and total.dropped == 0",
        "talk.drop: 3@3 2@5", "lost.enter: 3@3 2@5", "talk.start: 1@0");

    loads_are_stranded_when_the_roster_ends: strands(
        "source calls { arrivals: [0, 0, 0] s }; station desk { time: 4 s, servers: steps([0, 5] s, [1, 0]), queue: 2 }
        calls -> desk -> out",
        "from 8 s on, 1 load is stranded in `desk`", "its roster has no more servers");

    a_load_that_fits_no_server_is_stranded: strands(
        "source parts { arrivals: [0, 1, 2] s }; station saw { time: 1 s, queue: 2, fits: load.id != 2 }
        parts -> saw -> out",
        "from 3 s on, 1 load is stranded in `saw`", "`fits` holds on no idle server");

    fewer_loads_than_the_least_are_stranded: strands(
        "source trays { arrivals: [0, 0, 0, 0] s }; station oven { time: 5 s, batch: 2..=3, queue: 4 }
        trays -> oven -> out",
        "from 5 s on, 1 load is stranded in `oven`", "too few for a batch");
}
