//! Each running test has a slot of its own, and gives it up once it no longer matters.

use std::path::Path;

use crate::sandbox::{OUTPUT, Sandbox};

#[test]
fn every_slot_is_used_and_none_by_two_tests_at_once() {
    let sandbox = Sandbox::new();
    // A cancelled test cannot release a lock, so each looks for living holders of its slot instead.
    let body = r#"cd "$SANDBOX"
        echo "$SPV_REDUCE_SLOT" >>slots
        echo $$ >>"holders-$SPV_REDUCE_SLOT"
        while read -r holder; do
            [ "$holder" != $$ ] && kill -0 "$holder" && echo "$SPV_REDUCE_SLOT" >>shared
        done <"holders-$SPV_REDUCE_SLOT"
        sleep 0.1
        grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    sandbox.reduce("./test.sh", &["-j", "3"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);

    let mut slots = sandbox.lines("slots");
    slots.sort();
    slots.dedup();
    assert_eq!(slots, ["0", "1", "2"]);
    assert_eq!(sandbox.lines("shared"), [""; 0]);
}

#[test]
fn a_test_is_cancelled_once_a_smaller_candidate_passes() {
    let sandbox = Sandbox::new();
    // The first two candidates wait for each other. Then the smaller passes, and the larger hangs.
    let body = r#"cd "$SANDBOX"
        cmp -s shader.spv "$1" && exit
        [ -e decided ] && exec cmp -s decided "$1"
        own="$(wc -c <"$1") $$"
        echo "$own" >>started
        until [ "$(wc -l <started)" -ge 2 ]; do sleep 0.01; done
        [ "$(sort -n started | head -n 1)" = "$own" ] && cp "$1" decided && exit
        exec sleep 1000"#;
    sandbox.script("test.sh", body);
    let flags = ["-j", "2", "--timeout", "30", "--report", "r.json"];
    sandbox.reduce("./test.sh", &flags).succeeds();
    assert_eq!(sandbox.json("r.json")["timeouts"], 0);

    let numbers = |line: &String| -> Vec<usize> {
        let words = line.split_whitespace();
        words.map(|word| word.parse().unwrap()).collect()
    };
    let mut started: Vec<_> = sandbox.lines("started").iter().map(numbers).collect();
    started.sort();
    let [smaller, larger] = &started[..] else {
        panic!("not two tests at once: {started:?}");
    };
    assert_eq!(sandbox.read(OUTPUT).len(), smaller[0]);
    assert!(!Path::new(&format!("/proc/{}", larger[1])).exists());
}
