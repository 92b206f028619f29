use crate::trace::{self, Run};
use crate::{advice, listing, page, quantity, summary, verdicts};
use acc_source::{Remark, RemarkKind, Remarks};
use serde_json::{Value, json};

/// An event of the directive on line 40, with further details.
fn event(kind: &str, start: usize, length: usize, more: Value) -> Value {
    let mut details = json!({"file": "a.c", "function": "step", "line": 40, "queue": -2, "thread": 1, "issued": start});
    details.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    let track = if matches!(kind, "kernel" | "upload" | "download") { 1000 } else { 1 };
    json!({"ph": "X", "cat": kind, "tid": track, "ts": start, "dur": length, "args": details})
}

fn kernel(start: usize, length: usize, grid: &str, block: &str) -> Value {
    event("kernel", start, length, json!({"line": 41, "region": 40, "grid": grid, "block": block}))
}

fn transfer(kind: &str, start: usize, bytes: usize, digest: usize) -> Value {
    event(kind, start, 10, json!({"variable": "a", "bytes": bytes, "host": "0x10", "digest": digest.to_string()}))
}

/// The events of each rank.
fn run(ranks: Vec<Vec<Value>>) -> Run {
    let file = |(rank, mut events): (usize, Vec<Value>)| {
        events.push(
            json!({"ph": "M", "tid": 1000, "args": {"name": "nvidia 0", "kind": "nvidia", "bandwidth": 2e12 as u64}}),
        );
        events.iter_mut().for_each(|event| event["pid"] = json!(rank));
        let header = json!({"format": "accc-trace", "version": 1, "rank": rank, "started": 0});
        Ok((String::new(), json!({"otherData": header, "traceEvents": events}).to_string().into_bytes()))
    };
    trace::join(ranks.into_iter().enumerate().map(file)).unwrap()
}

/// `count` entries to a directive, a millisecond apart, each with the work that `work` gives for its start.
fn repeated(kind: &str, count: usize, work: impl Fn(usize) -> Vec<Value>) -> Vec<Value> {
    (0..count)
        .map(|entry| entry * 1000)
        .flat_map(|start| work(start).into_iter().chain([event(kind, start, 900, Value::Null)]))
        .collect()
}

#[track_caller]
fn check(ranks: Vec<Vec<Value>>, expected: &[&str]) {
    let run = run(ranks);
    let texts: Vec<_> = advice::advise(&run, &summary::summarize(&run)).into_iter().map(|advice| advice.text).collect();
    assert!(
        texts.len() == expected.len() && texts.iter().zip(expected).all(|(text, part)| text.contains(part)),
        "{texts:?}"
    );
}

#[test]
fn uploads_draw_advice_only_if_the_data_is_unchanged() {
    let uploads = |digest: fn(usize) -> usize| {
        repeated("compute", 1001, |start| {
            vec![transfer("upload", start, 8000, digest(start)), kernel(start + 10, 500, "99", "128")]
        })
    };
    check(
        vec![uploads(|_| 7)],
        &["`a` was copied in 1,000 times unchanged (10.0 ms): put a data region around the loop that repeats line 40"],
    );
    check(vec![uploads(|start| start)], &[]);
}

#[test]
fn the_variables_of_one_directive_share_their_advice() {
    let upload = |start, name| event("upload", start, 10, json!({"variable": name, "bytes": 99, "host": name}));
    let uploads = |names: &'static [&str]| {
        vec![repeated("compute", 5, |start| names.iter().map(|name| upload(start, name)).collect())]
    };
    check(uploads(&["a", "b"]), &["`a` and `b` were copied in 4 times unchanged"]);
    check(uploads(&["a", "b", "c", "d", "e"]), &["`a`, `b`, `c` and 2 more were copied in"]);
}

#[test]
fn host_code_draws_advice_only_if_the_device_is_idle_meanwhile() {
    let steps = |kernel_time| {
        let step = |start| [event("compute", start, 10, Value::Null), kernel(start + 5, kernel_time, "99", "128")];
        vec![(0..5).flat_map(|number| step(1000 * number)).collect()]
    };
    check(steps(395), &["The device stood idle for 2.40 ms (55% of the run) while the host went from here to a.c:40"]);
    check(steps(900), &[]);
}

#[test]
fn a_round_trip_is_suspect_in_a_region_but_not_in_updates() {
    let both_ways = |start| vec![transfer("upload", start, 8000, start), transfer("download", start + 600, 8000, 0)];
    check(vec![repeated("compute", 5, both_ways)], &["copied out and in again 4 times"]);
    check(vec![repeated("update", 5, both_ways)], &[]);
}

#[test]
fn transfers_that_are_small_or_outweigh_the_work_draw_advice() {
    check(
        vec![repeated("update", 100, |start| vec![transfer("download", start, 64, 0)])],
        &["100 transfers each moved under 4 kB"],
    );
    check(
        vec![repeated("compute", 1, |start| vec![transfer("upload", start, 8000, 0), kernel(start, 2, "99", "128")])],
        &["10.0 µs on transfers"],
    );
}

#[test]
fn kernels_that_are_short_or_narrow_draw_advice() {
    let kernels =
        |count, length, grid, block| vec![repeated("compute", count, |start| vec![kernel(start, length, grid, block)])];
    check(kernels(100, 3, "99", "128"), &["100 kernels ran for only 3.00 µs each"]);
    check(kernels(1, 800, "1", "1"), &["one GPU thread"]);
    check(kernels(1, 800, "2x3", "32x8"), &["only 1,536 threads"]);
    check(kernels(1, 3, "1", "1"), &[]);
}

#[test]
fn a_kernel_with_known_bytes_shows_its_bandwidth_beside_the_peak() {
    let run = run(vec![vec![event("kernel", 0, 100, json!({"traffic": 150_000_000}))]]);
    let page = page::page(&run, &summary::summarize(&run), &[], &[]);
    assert!(page.contains(">1500 GB/s<") && page.contains(">75% of 2000 GB/s<"));
}

#[test]
fn a_rank_with_more_work_is_named() {
    let rank = |length| repeated("compute", 2, |start| vec![kernel(start, length, "99", "128")]);
    check(vec![rank(100), rank(400)], &["Rank 1 computed for 800 µs here, and the mean rank for 500 µs"]);
    check(vec![rank(100), rank(110)], &[]);
}

#[test]
fn async_work_belongs_to_the_entry_that_asked_for_it() {
    let late = |start| {
        vec![
            event("kernel", 5000 + start, 1 + start, json!({"issued": start + 1})),
            event("wait", start + 2, 1, Value::Null),
        ]
    };
    let run = run(vec![repeated("compute", 2, late)]);
    let directive = summary::summarize(&run).pop_first().unwrap().1;
    assert_eq!(directive.entries.iter().map(|entry| entry.work.kernels).collect::<Vec<_>>(), [1.0, 1001.0]);
}

#[test]
fn the_programs_own_text_stays_text() {
    let markup = "</script><img src=x>";
    let named = json!({"file": markup, "function": markup, "variable": markup, "grid": markup, "bytes": 99});
    let mut events = repeated("compute", 9, |start| {
        vec![event("upload", start, 1, named.clone()), event("kernel", start, 1, named.clone())]
    });
    events.push(json!({"ph": "i", "cat": "error", "args": {"message": markup}}));
    let run = run(vec![events]);
    let summary = summary::summarize(&run);
    let verdicts = verdicts::parse(&verdicts::record(None, &remarks(markup, 40, markup)));
    let page =
        page::page(&run, &summary, &advice::advise(&run, &summary), &listing::listings(&summary, &verdicts, &[]));
    assert!(page.contains(r#"<div class="verdict">&lt;/script&gt;&lt;img"#) && !page.contains("<img"));
}

fn remarks(function: &str, line: u32, text: &str) -> Remarks {
    Remarks(vec![Remark {
        function: function.to_owned(),
        line,
        other_file: None,
        kind: RemarkKind::Note,
        text: text.to_owned(),
    }])
}

#[test]
fn joined_sections_read_as_the_records_of_this_version() {
    let (first, second) = (remarks("f", 5, "one"), remarks("g", 9, "two"));
    let older = br#"{"version":1,"file":"b.c","report":"h:"}"#.to_vec();
    let section = [verdicts::record(Some("a.c"), &first), older, b"\n".to_vec(), verdicts::record(None, &second)];
    let records = verdicts::parse(&section.concat());
    let found: Vec<_> = records.iter().map(|record| (record.file.as_deref(), &record.remarks.0)).collect();
    assert_eq!(found, [(Some("a.c"), &first.0), (None, &second.0)]);
}

#[test]
fn quantities_have_three_digits() {
    assert_eq!([0.5, 999.7, 12345.0, 5e9].map(quantity::time), ["0.50 µs", "1.00 ms", "12.3 ms", "5000 s"]);
    assert_eq!([999, 20000].map(quantity::bytes), ["999 B", "20.0 kB"]);
    assert_eq!([7, 1234567].map(quantity::count), ["7", "1,234,567"]);
}
