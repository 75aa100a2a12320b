//! A plan or a proposed rule, rendered so that each passage can take a comment.

use std::{cmp::Ordering, ops::RangeInclusive};

use maud::{Markup, html};
use phaselock_core::PlanView;
use phaselock_slice::{Plan, Progress, Section};

use crate::view::{
    one_line,
    page::{
        file,
        markdown::{self, Block},
    },
};

/// The front matter with its fences, and the blocks of the Markdown after it.
fn split(source: &str) -> (&str, Vec<Block>) {
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let mut fences = (0..lines.len()).filter(|number| lines[*number].trim_end() == "---");
    let has_front_matter = source.trim_start().starts_with("---");
    let count = fences.nth(1).filter(|_| has_front_matter).map_or(0, |last| last + 1);
    let (front, body) = source.split_at(lines[..count].iter().map(|line| line.len()).sum());
    (front, markdown::blocks(body, count + 1))
}

/// A plan's or a rule's own file is the first of its screen.
fn sheet(content: Markup) -> Markup {
    html! { div.sheet data-file="0" { div.loose {} div.prose { (content) } } }
}

pub fn rule(source: &str) -> Markup {
    let (front, blocks) = split(source);
    sheet(html! {
        @if !front.is_empty() {
            pre data-line="1" data-end=(front.lines().count()) { (front) }
        }
        @for block in blocks { (block.markup) }
    })
}

/// The class and the label of a section of a complex plan, by its place in the order of approval.
fn standing(index: usize, current: usize) -> (&'static str, &'static str) {
    match (index + 1).cmp(&current) {
        Ordering::Less => ("approved", "Approved"),
        Ordering::Equal => ("current", "To approve now"),
        Ordering::Greater => ("later", "Later"),
    }
}

/// The lines of the plan's file that a section takes up, with its heading.
fn lines_of(section: &Section, source: &str) -> RangeInclusive<usize> {
    let below: String = source.split_inclusive('\n').skip(section.line).collect();
    let end = below.find(&section.text).map_or(0, |start| start + section.text.len());
    section.line..=section.line + below[..end].lines().count()
}

pub fn plan(view: &PlanView) -> Markup {
    let ((front, blocks), plan) = (split(&view.source), Plan::parse(&view.source).ok());
    let lines = |name: &&str| Some(lines_of(plan.as_ref()?.section(name)?, &view.source));
    let sections: Vec<_> = view.tier.sections().iter().map(lines).collect();
    let section_of = |block: &Block| {
        sections.iter().position(|lines| lines.iter().any(|lines| lines.contains(&block.line)))
    };
    sheet(html! {
        @for run in blocks.chunk_by(|one, next| section_of(one) == section_of(next)) {
            @if let (Some(index), Some((_, current, _))) = (section_of(&run[0]), &view.section) {
                @let (class, label) = standing(index, *current);
                div.step.(class) { span.tag { (label) } @for block in run { (block.markup) } }
            } @else {
                @for block in run { (block.markup) }
            }
        }
        // The list of slices leaves out the front matter's comments, and those are signed too.
        @if front.contains('#') {
            pre data-line="1" data-end=(front.lines().count()) { (front) }
        }
    })
}

pub fn steps(view: &PlanView) -> Markup {
    html! {
        @if let Some((_, current, _)) = &view.section {
            section.card {
                h2 { "Sections, approved in order" }
                ol.steps {
                    @for (index, name) in view.tier.sections().iter().enumerate() {
                        @let (class, label) = standing(index, *current);
                        li.(class) { (name) " " span.tag { (label) } }
                    }
                }
                small { "The last approval covers the whole plan, and opens its first slice." }
            }
        }
    }
}

pub fn slices(view: &PlanView) -> Markup {
    html! {
        section.card {
            h2 { "Slices, and the files that each opens" }
            @for status in &view.slices {
                @let slice = &status.slice;
                div.planned {
                    h3 {
                        (one_line(&slice.id)) " "
                        @if status.progress == Progress::Done { span.tag { "done" } " " }
                        @if !slice.after.is_empty() { small { "after " (slice.after.join(", ")) } }
                    }
                    ul { @for pattern in &slice.files { li { (file::path(pattern.as_str())) } } }
                    @if let Some(command) = &slice.verify {
                        p.verify { b { "Runs" } " " code { (one_line(command)) } }
                    }
                }
            }
        }
    }
}

pub fn request(request: &phaselock_core::Request) -> Markup {
    html! {
        section.card {
            h2 { "Files to add to the open slice" }
            ul { @for file in &request.files { li { code { (one_line(file)) } } } }
            @if !request.reason.is_empty() { p.said { (one_line(&request.reason)) } }
        }
    }
}
