//! Checking and scheduling plans, with no project.

use std::{
    ffi::c_char,
    sync::{Mutex, PoisonError},
};

use phaselock_gate::{Class, classify};
use phaselock_slice::{Plan, Schedule, Surroundings};
use serde::Deserialize;
use serde_json::json;

use crate::boundary::{
    Failure, PhaselockStatus, answer, borrow, boxed, free, guard, invalid, json, parse, text,
};

/// The progress of one plan.
pub struct PhaselockSchedule(Mutex<Schedule>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(default)]
    files: Vec<String>,
    max_files: Option<usize>,
}

fn problems(plan: &str, options: Options) -> Vec<phaselock_slice::Problem> {
    let mut project = Surroundings::default();
    project.files = options.files;
    project.files.sort();
    project.most_files = options.max_files.unwrap_or(project.most_files);
    project.is_protected = |path| classify(path) == Class::Protected;
    Plan::parse(plan).map_or_else(|problem| vec![problem], |plan| plan.check(&project))
}

/// Checks a plan's text, and writes {"problems": [{"line", "message"}]}. `options` is
/// {"files"?: [the project's files], "max_files"?}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_plan_check(
    plan: *const c_char,
    options: *const c_char,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let options = parse(options, "options")?;
            json(&json!({"problems": problems(text(plan, "plan")?, options)}))
        })
    }
}

/// Orders a plan's slices, and opens the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_schedule_new(
    plan: *const c_char,
    out: *mut *mut PhaselockSchedule,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let schedule = Plan::parse(text(plan, "plan")?)
                .and_then(|plan| Schedule::new(&plan))
                .map_err(invalid)?;
            Ok(boxed(PhaselockSchedule(Mutex::new(schedule))))
        })
    }
}

/// Frees a schedule.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_schedule_free(schedule: *mut PhaselockSchedule) {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe { free(schedule) }
}

/// Takes the step "submit", "approve" or "reject". A step out of turn is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_schedule_step(
    schedule: *const PhaselockSchedule,
    step: *const c_char,
) -> PhaselockStatus {
    guard(|| {
        // SAFETY: the caller keeps the header's contract for pointers.
        let (schedule, step) = unsafe { (borrow(schedule)?, text(step, "step")?) };
        let mut schedule = schedule.0.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = match step {
            "submit" => schedule.submit(),
            "approve" => schedule.approve(),
            "reject" => schedule.reject(),
            _ => return Err(invalid("`step` must be submit, approve or reject")),
        };
        outcome.map_err(|error| Failure(PhaselockStatus::Refused, error.to_string()))
    })
}

/// Writes {"slices": [{"id", "after", "files", "verify", "progress"}]}, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn phaselock_schedule_slices(
    schedule: *const PhaselockSchedule,
    out: *mut *mut c_char,
) -> PhaselockStatus {
    // SAFETY: the caller keeps the header's contract for pointers.
    unsafe {
        answer(out, || {
            let schedule = borrow(schedule)?.0.lock().unwrap_or_else(PoisonError::into_inner);
            let slices = schedule.slices().map(|(slice, progress)| {
                let mut value = json!(slice);
                value["progress"] = json!(progress);
                value
            });
            json(&json!({"slices": Vec::from_iter(slices)}))
        })
    }
}
