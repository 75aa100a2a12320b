/* libphaselock. Generated; to update it, run the tests with UPDATE_SNAPSHOTS=1.
 *
 * A call that can fail returns a status, and writes `out` only on success; after a failure,
 * phaselock_last_error() says why. No panic crosses this boundary.
 *
 * Strings are UTF-8 and end with a zero byte. Options, requests and answers are JSON; "{}" gives
 * every default, and later versions may add keys to answers. A null pointer or invalid UTF-8 is
 * an error, except that an array of length zero may be null. Any other pointer must be valid for
 * the length of the call, and is not kept.
 *
 * Free each handle with its own function, and each string in `out` with phaselock_string_free().
 * Freeing null does nothing.
 *
 * Every handle may be used from several threads at once. Free it only when no call is using it.
 */

#ifndef PHASELOCK_H
#define PHASELOCK_H

#include <stddef.h>
#include <stdint.h>

/*
 How a call ended. Later versions may add values; all but zero are failures.
 */
typedef enum PhaselockStatus {
  /*
   It succeeded. A denial, findings and a plan's problems are answers, not failures.
   */
  PHASELOCK_STATUS_OK = 0,
  /*
   The state does not allow the request.
   */
  PHASELOCK_STATUS_REFUSED = 1,
  /*
   An argument or a file makes no sense.
   */
  PHASELOCK_STATUS_INVALID = 2,
  /*
   A file could not be read or written, or git failed.
   */
  PHASELOCK_STATUS_IO = 3,
  /*
   A bug in the library, caught at the boundary.
   */
  PHASELOCK_STATUS_PANIC = 4,
} PhaselockStatus;

/*
 Phaselock for one working folder.
 */
typedef struct PhaselockEngine PhaselockEngine;

/*
 A searchable rule book, with the model that embeds its queries.
 */
typedef struct PhaselockIndex PhaselockIndex;

/*
 What a hook's process would print and return.
 */
typedef struct PhaselockReply PhaselockReply;

/*
 The progress of one plan.
 */
typedef struct PhaselockSchedule PhaselockSchedule;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/*
 The library's version, such as "0.1.0". Do not free it.
 */
const char *phaselock_version(void);

/*
 Why this thread's last failed call failed. It is valid until the thread's next call.
 Do not free it.
 */
const char *phaselock_last_error(void);

/*
 Frees a string that a call wrote to `out`.
 */
void phaselock_string_free(char *string);

/*
 Opens the engine for a folder. `options` is {"home"?, "program"?}: the per-user folder, found
 as the command finds it by default, and the command that rebuilds the rule index, by default
 `phaselock` on PATH.
 */
enum PhaselockStatus phaselock_engine_new(const char *folder,
                                          const char *options,
                                          struct PhaselockEngine **out);

/*
 Frees an engine.
 */
void phaselock_engine_free(struct PhaselockEngine *engine);

/*
 Answers a payload from a host such as "claude". `event` is "" unless the payload does not name
 its event. A malformed payload is answered too, with a denial.
 */
enum PhaselockStatus phaselock_engine_hook(const struct PhaselockEngine *engine,
                                           const char *host,
                                           const char *event,
                                           const uint8_t *payload,
                                           size_t length,
                                           struct PhaselockReply **out);

/*
 The text for standard output, valid until the reply is freed; null for a null reply.
 */
const char *phaselock_reply_stdout(const struct PhaselockReply *reply);

/*
 The text for standard error, valid until the reply is freed; null for a null reply.
 */
const char *phaselock_reply_stderr(const struct PhaselockReply *reply);

/*
 The exit status; 2, which hosts read as a denial, for a null reply.
 */
int phaselock_reply_exit_code(const struct PhaselockReply *reply);

/*
 Frees a reply.
 */
void phaselock_reply_free(struct PhaselockReply *reply);

/*
 Writes what `phaselock status --json` prints.
 */
enum PhaselockStatus phaselock_engine_status(const struct PhaselockEngine *engine, char **out);

/*
 Writes what `phaselock lint --format json` prints. `request` is {"paths"?: [...], "base"?}.
 */
enum PhaselockStatus phaselock_engine_lint(const struct PhaselockEngine *engine,
                                           const char *request,
                                           char **out);

/*
 Brings the project's rule index up to date, and writes {"rules": count, "problems": [...]}.
 */
enum PhaselockStatus phaselock_engine_index_rules(const struct PhaselockEngine *engine, char **out);

/*
 Writes what `phaselock eval score --json` prints. `request` is {"qrels", "run", "metrics"?,
 "seed"?}, where the first two are the text of TREC files.
 */
enum PhaselockStatus phaselock_evaluate(const char *request, char **out);

/*
 Writes what `phaselock eval compare --json` prints. `request` is {"qrels", "baseline", "run",
 "metric"?, "seed"?}, where the first three are the text of TREC files.
 */
enum PhaselockStatus phaselock_eval_compare(const char *request, char **out);

/*
 Runs a data set through Writ, and writes what `phaselock eval run --json` prints, with two more
 keys: "run" is the text of the TREC run, and "unknown_rules" lists the labelled ids that belong
 to no rule.

 `source` is {"folders": [...], "model"?, "known_language"?, "cache"?}. The folders are in BEIR's
 layout, or "sample". If none has a corpus, the rules of the project around the working folder
 are searched. "model" is as for `phaselock_index_build`.

 `options` is {"mode"?, "without"?: [...], "set"?, "k"?, "vectors"?: {"rules", "queries"}},
 where the last two are the paths of another model's vectors.
 */
enum PhaselockStatus phaselock_eval_run(const char *source, const char *options, char **out);

/*
 Writes what `phaselock eval report --json` prints, and "unknown_rules". It writes no page.
 `source` is as for `phaselock_eval_run`, and `options` is {"sizes"?: [...]}.
 */
enum PhaselockStatus phaselock_eval_study(const char *source, const char *options, char **out);

/*
 Checks a plan's text, and writes {"problems": [{"line", "message"}]}. `options` is
 {"files"?: [the project's files], "max_files"?}.
 */
enum PhaselockStatus phaselock_plan_check(const char *plan, const char *options, char **out);

/*
 Orders a plan's slices, and opens the first.
 */
enum PhaselockStatus phaselock_schedule_new(const char *plan, struct PhaselockSchedule **out);

/*
 Frees a schedule.
 */
void phaselock_schedule_free(struct PhaselockSchedule *schedule);

/*
 Takes the step "submit", "approve" or "reject". A step out of turn is refused.
 */
enum PhaselockStatus phaselock_schedule_step(const struct PhaselockSchedule *schedule,
                                             const char *step);

/*
 Writes {"slices": [{"id", "after", "files", "verify", "progress"}]}, in order.
 */
enum PhaselockStatus phaselock_schedule_slices(const struct PhaselockSchedule *schedule,
                                               char **out);

/*
 Builds an index in memory. `rules` is [{"id", "title", "statement", "languages"?, ...}].
 `options` is {"model"?}: by default the installed model if there is one, true to insist on it,
 false for none, or a packed model's path. With `count` above zero, `vectors` holds one row for
 each rule, made by a model of your own, and Phaselock's model is not used.
 */
enum PhaselockStatus phaselock_index_build(const char *rules,
                                           const char *options,
                                           const float *vectors,
                                           size_t count,
                                           struct PhaselockIndex **out);

/*
 Opens a saved index. `options` is as for `phaselock_index_build`.
 */
enum PhaselockStatus phaselock_index_open(const char *path,
                                          const char *options,
                                          struct PhaselockIndex **out);

/*
 Frees an index.
 */
void phaselock_index_free(struct PhaselockIndex *index);

/*
 Writes an index to a file, replacing any earlier one in one step.
 */
enum PhaselockStatus phaselock_index_save(const struct PhaselockIndex *index, const char *path);

/*
 How many rules an index holds; zero for a null one.
 */
size_t phaselock_index_length(const struct PhaselockIndex *index);

/*
 Searches for each text. `request` is {"texts": [...], "k"?, "languages"?, "paths"?}. With
 `count` above zero, `vectors` holds one row for each text. Writes
 {"results": [{"hits": [{"id", "title", "score"}], "evidence"}]}.
 */
enum PhaselockStatus phaselock_index_search(const struct PhaselockIndex *index,
                                            const char *request,
                                            const float *vectors,
                                            size_t count,
                                            char **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PHASELOCK_H */
