//! The page. All but the timeline and the sorting of tables works without its script.

use crate::advice::Advice;
use crate::listing::{Line, Listing};
use crate::quantity::{bytes, count, time};
use crate::summary::{Directive, Entry, Place, Summary, Work};
use crate::timeline::{self, MOST_BARS};
use crate::trace::{Event, Kind, Run};
use acc_source::RemarkKind;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::collections::BTreeMap;

/// For the whole page. The directives share it, and each shows its first entries and its slowest.
const MOST_ENTRIES: usize = 20_000;
/// Of the cells that `work_cells` makes.
const WORK_HEADINGS: [&str; 4] = ["Kernels", "Uploads", "Downloads", "Moved"];

pub fn page(run: &Run, summary: &Summary, advice: &[Advice], listings: &[Listing]) -> String {
    let name = run.program.as_ref().and_then(|program| program.file_name()).map(|name| name.to_string_lossy());
    let title = format!("OpenACC profile of {}", name.as_deref().unwrap_or("a run"));
    let total = Work::of(&run.events);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("../assets/report.css"))) }
            }
            body {
                h1 { (title) }
                (totals(run, total))
                @for (rank, message) in &run.errors { pre.error { "Rank " (rank) " ended with\n" (message) } }
                (advice_section(run, advice, listings))
                (timeline_section(run))
                (ranges_section(run))
                (directives_section(summary, listings))
                (kernels_section(run, listings))
                (transfers_section(run, listings))
                h2 { "Source" }
                @for (index, listing) in listings.iter().enumerate() { (source(index, listing, total.time())) }
                script #timeline-data type="application/json" { (PreEscaped(timeline::json(run))) }
                script { (PreEscaped(include_str!("../assets/report.js"))) }
            }
        }
    };
    page.into_string()
}

fn totals(run: &Run, total: Work) -> Markup {
    let launches = run.events.iter().filter(|event| event.kind == Kind::Kernel).count();
    let mut figures = vec![
        (time(run.length()), "from the first directive to the last".to_owned()),
        (time(total.kernels), format!("in {} kernels", count(launches))),
        (time(total.transfers()), format!("moving {}", bytes(total.bytes))),
    ];
    figures.extend(
        (run.startup() > 0.05 * run.length()).then(|| (time(run.startup()), "until the device was ready".to_owned())),
    );
    figures.extend(
        (run.ranks.len() > 1).then(|| (count(run.ranks.len()), "ranks, whose device times are summed".to_owned())),
    );
    html! { p.totals { @for (figure, meaning) in figures { span { b { (figure) } " " (meaning) } } } }
}

fn link(place: Place, listings: &[Listing]) -> Markup {
    match listings.iter().position(|listing| listing.file == place.file) {
        Some(index) => {
            html! { a href={ "#line-" (index) "-" (place.line) } title=(place.file) { (place) } }
        }
        None => html! { (place.function) },
    }
}

fn advice_section(run: &Run, advice: &[Advice], listings: &[Listing]) -> Markup {
    html! {
        h2 { "Advice" }
        @if advice.is_empty() { p { "This run shows none of the usual causes of slowness." } }
        @if run.is_emulated() { p.note { (crate::estimate::NOTE) } }
        ol #advice {
            @for advice in advice {
                li {
                    (link(advice.place, listings)) " "
                    @for (index, part) in advice.text.split('`').enumerate() {
                        @if index % 2 == 1 { code { (part) } } @else { (part) }
                    }
                }
            }
        }
    }
}

fn timeline_section(run: &Run) -> Markup {
    html! {
        h2 { "Timeline" }
        p.note {
            @for kind in [Kind::Data, Kind::Compute, Kind::Wait, Kind::Kernel, Kind::Upload, Kind::Download] {
                span.key style={ "--colour: var(--" (kind.name()) ")" } { (kind.name()) }
            }
            "Drag across a span to zoom in, and double-click to see it all."
            @if run.events.len() > MOST_BARS { " These are the first " (count(MOST_BARS)) " of " (count(run.events.len())) " events." }
        }
        canvas #timeline role="img" aria-label="Timeline of the run" {}
        p #pointed.note {}
    }
}

fn headings(words: &[&str], numbers: &[&[&str]]) -> Markup {
    html! {
        thead { tr {
            @for name in words { th { button { (name) } } }
            @for name in numbers.concat() { th.number { button { (name) } } }
        } }
    }
}

/// A cell that sorts by `value`. Nothing is shown for zero, so that what did happen stands out.
fn number(value: f64, text: &str) -> Markup {
    html! { td.number data-value={ (format!("{value:.3}")) } { @if value != 0.0 { (text) } } }
}

fn work_cells(work: Work) -> Markup {
    html! {
        @for part in [work.kernels, work.uploads, work.downloads] { (number(part, &time(part))) }
        (number(work.bytes as f64, &bytes(work.bytes)))
    }
}

fn directives_section(summary: &Summary, listings: &[Listing]) -> Markup {
    let mut directives: Vec<_> = summary.iter().collect();
    directives.sort_by(|(_, one), (_, other)| other.work.time().total_cmp(&one.work.time()));
    let most_entries = (MOST_ENTRIES / summary.len().max(1)).clamp(10, 2000);
    html! {
        h2 { "Regions" }
        table #regions.ruled {
            (headings(&["Directive", "Procedure", "Kind"], &[&["Entries", "Host time"], &WORK_HEADINGS]))
            @for (place, directive) in directives {
                tbody {
                    tr {
                        td { (link(*place, listings)) }
                        td { (place.function) }
                        td { @if directive.kind == Kind::Other { "routine" } @else { (directive.kind.name()) } }
                        (number(directive.entries.len() as f64, &count(directive.entries.len())))
                        (number(directive.elapsed(), &time(directive.elapsed())))
                        (work_cells(directive.work))
                    }
                    @if directive.entries.len() > 1 { tr.entries { td colspan="9" { (entries(directive, most_entries)) } } }
                }
            }
        }
    }
}

fn spread(directive: &Directive, length: impl Fn(&Entry) -> f64) -> String {
    let mut lengths: Vec<_> = directive.entries.iter().map(length).collect();
    lengths.sort_by(f64::total_cmp);
    let [least, median, most] = [0, lengths.len() / 2, lengths.len() - 1].map(|index| time(lengths[index]));
    format!("median {median} ({least} to {most})")
}

fn entries(directive: &Directive, most: usize) -> Markup {
    let mut shown: Vec<(usize, &Entry)> = (1..).zip(&directive.entries).collect();
    if shown.len() > most {
        shown[most / 2..].sort_by(|(_, one), (_, other)| other.event.length.total_cmp(&one.event.length));
        shown.truncate(most);
        shown.sort_by_key(|(ordinal, _)| *ordinal);
    }
    html! {
        details {
            summary {
                "Each entry: " (spread(directive, |entry| entry.event.length)) " on the host"
                @if directive.work.time() > 0.0 { ", " (spread(directive, |entry| entry.work.time())) " on the device" }
            }
            @if shown.len() < directive.entries.len() { p.note { "The first " (count(most / 2)) " are shown, and as many of the slowest." } }
            div.scrolls { table {
                (headings(&[], &[&["Entry", "Rank", "Start", "Host time"], &WORK_HEADINGS]))
                @for (ordinal, entry) in shown {
                    tbody { tr {
                        td.number data-value=(ordinal) { (count(ordinal)) }
                        td.number data-value=(entry.event.rank) { (entry.event.rank) }
                        (number(entry.event.start, &time(entry.event.start)))
                        (number(entry.event.length, &time(entry.event.length)))
                        (work_cells(entry.work))
                    } }
                }
            } }
        }
    }
}

/// The events that have each key, the group that took longest first.
fn grouped<'a, K: Ord>(run: &'a Run, key: impl Fn(&'a Event) -> Option<K>) -> Vec<(K, Vec<&'a Event>, Work)> {
    let mut groups: BTreeMap<K, Vec<&Event>> = BTreeMap::new();
    for (key, event) in run.events.iter().filter_map(|event| Some((key(event)?, event))) {
        groups.entry(key).or_default().push(event);
    }
    let with_work = |(key, events): (K, Vec<&'a Event>)| (key, events.clone(), Work::of(events));
    let mut groups: Vec<_> = groups.into_iter().map(with_work).collect();
    groups.sort_by(|one, other| other.2.time().total_cmp(&one.2.time()));
    groups
}

fn ranges_section(run: &Run) -> Markup {
    let ranges = grouped(run, |event| (event.kind == Kind::Range).then_some(&event.details.name));
    html! {
        @if !ranges.is_empty() {
            h2 { "Named ranges" }
            div.tall { table #ranges.ruled {
                (headings(&["Range"], &[&["Entries", "Mean", "Time"]]))
                @for (name, events, _) in ranges {
                    @let total: f64 = events.iter().map(|event| event.length).sum();
                    @let mean = total / events.len() as f64;
                    tbody { tr {
                        td { (name) }
                        (number(events.len() as f64, &count(events.len())))
                        (number(mean, &time(mean)))
                        (number(total, &time(total)))
                    } }
                }
            } }
        }
    }
}

fn kernels_section(run: &Run, listings: &[Listing]) -> Markup {
    let kernels = grouped(run, |event| (event.kind == Kind::Kernel).then(|| Place::of(event)));
    let whole = Work::of(&run.events).kernels;
    html! {
        @if !kernels.is_empty() {
            h2 { "Kernels" }
            div.tall { table #kernels.ruled {
                (headings(&["Loop", "Procedure", "Grid", "Block"], &[&["Launches", "Mean", "Time", "Share", "Bandwidth", "Of peak"]]))
                @for (place, events, Work { kernels: total, .. }) in kernels {
                    @let longest = events.iter().max_by(|one, other| one.length.total_cmp(&other.length));
                    @let (mean, share) = (total / events.len() as f64, 100.0 * total / whole.max(f64::MIN_POSITIVE));
                    tbody { tr {
                        td { (link(place, listings)) }
                        td { (place.function) }
                        @if let Some(Event { details, .. }) = longest { td { (details.grid) } td { (details.block) } }
                        (number(events.len() as f64, &count(events.len())))
                        (number(mean, &time(mean)))
                        (number(total, &time(total)))
                        (number(share, &format!("{share:.1}%")))
                        (bandwidth_cells(run, &events))
                    } }
                }
            } }
        }
    }
}

/// They are empty unless the launches' bytes are known, and the device's peak.
fn bandwidth_cells(run: &Run, launches: &[&Event]) -> Markup {
    let peak = launches.iter().filter_map(|launch| Some(run.queue(launch)?.bandwidth)).max().unwrap_or(0);
    let traffic: f64 = launches.iter().map(|launch| launch.details.traffic as f64).sum();
    let rate = if peak == 0 { 0.0 } else { traffic / Work::of(launches.iter().copied()).kernels.max(1e-3) * 1e6 };
    let share = 100.0 * rate / peak.max(1) as f64;
    html! {
        (number(rate, &format!("{}/s", bytes(rate as u64))))
        (number(share, &format!("{share:.0}% of {}/s", bytes(peak))))
    }
}

fn transfers_section(run: &Run, listings: &[Listing]) -> Markup {
    let is_transfer = |event: &Event| matches!(event.kind, Kind::Upload | Kind::Download);
    let transfers =
        grouped(run, |event| is_transfer(event).then(|| (Place::of(event), &event.details.variable, event.kind)));
    html! {
        @if !transfers.is_empty() {
            h2 { "Transfers" }
            div.tall { table #transfers.ruled {
                (headings(&["Directive", "Variable", "Direction"], &[&["Count", "Moved", "Time", "Rate"]]))
                @for ((place, variable, kind), events, work) in transfers {
                    @let rate = work.bytes as f64 / work.time().max(1e-3) * 1e6;
                    tbody { tr {
                        td { (link(place, listings)) }
                        td { code { (variable) } }
                        td { (kind.name()) }
                        (number(events.len() as f64, &count(events.len())))
                        (number(work.bytes as f64, &bytes(work.bytes)))
                        (number(work.time(), &time(work.time())))
                        (number(rate, &format!("{}/s", bytes(rate as u64))))
                    } }
                }
            } }
        }
    }
}

fn source(index: usize, listing: &Listing, total_time: f64) -> Markup {
    let follows_gap =
        |number: u32| listing.lines.range(..number).next_back().is_some_and(|(&before, _)| before + 1 < number);
    html! {
        h3 { (listing.file) }
        @if !listing.is_found { p.note { "This file was not found. Name its folder with --sources." } }
        table.source {
            @for (&number, line) in &listing.lines {
                tr id={ "line-" (index) "-" (number) } .after-gap[follows_gap(number)] { (source_line(number, line, total_time)) }
            }
        }
    }
}

fn source_line(number: u32, line: &Line, total_time: f64) -> Markup {
    html! {
        @if line.device_time > 0.0 {
            td.number.heat style={ "--share: " (format!("{:.0}", 100.0 * line.device_time / total_time)) "%" } { (time(line.device_time)) }
        } @else {
            td {}
        }
        td.number.note { (number) }
        td { pre { (line.text) } @for verdict in &line.verdicts { div.verdict.obstacle[verdict.kind == RemarkKind::Obstacle] { (verdict.text) } } }
    }
}
