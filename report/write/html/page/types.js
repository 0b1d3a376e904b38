// What the blocks of data hold, as the C files of report/write/html write them. Only the type checker reads this
// file. A member named "line" is an index in the index block's lines, and not a line number.

/**
 * @typedef {string} CostKey A key of the table of costs.
 * @typedef {Record<CostKey, number | null>} CostSums
 * @typedef {"native" | "python" | "runtime" | "unnamed" | "marker"} CodeKind
 */

/**
 * The block that all processes share.
 * @typedef {object} IndexData
 * @property {number} main The process that is shown first, or -1 for the sum of all.
 * @property {CostKey} cost The cost that is chosen at first.
 * @property {Record<CostKey, CostRow>} costs
 * @property {SpaceRow[]} spaces Those other than the heap.
 * @property {JobData} [job] Only with several processes.
 * @property {string[]} files
 * @property {[name: string, wholeName: string | null, kind: CodeKind, file: number, module: string | null,
 *   isInstalled: boolean, isOwnCode: boolean, isAddress: boolean][]} functions See Func in names.js. The whole name
 *   is null if it is the same. The module has its folder only if there is no file.
 * @property {number[]} lines Four numbers for each line: its function, its number or 0, 1 if it is of the old
 *   build, and its blame id, which the template instances, clones and lambdas of one source line share.
 * @property {SourceData[]} [sources] Hottest first.
 * @property {string} [no_sources] Why `sources` is missing.
 * @property {string[]} warnings
 * @property {BudgetData[]} budgets
 */

/**
 * Rows of the tables in report/model/costs.h and spaces.h, which explain the members.
 * @typedef {{kind: "counter" | "held" | "live" | "at_rss", is_bytes: boolean, can_rank: boolean, column: string,
 *   title: string | null, period_title: string | null}} CostRow
 * @typedef {Record<"id" | "end_id" | "calls_id" | "title" | "calls_title" | "verb" | "hint", string> &
 *   {group_title: string | null, counts_blocks: boolean}} SpaceRow
 */

/**
 * A budget as in --json. `uses` is by process, with null for one that was not checked. With --merge, it has the sum.
 * @typedef {{option: string, budget: string, verdict: string, process: string | null, value: number | null,
 *   limit: number | null, estimated: boolean, doubts: string[], is_bytes: boolean,
 *   uses: ([figure: number, limit: number] | null)[]}} BudgetData
 */

/**
 * @typedef {object} SourceData
 * @property {number} file
 * @property {[number: number, text: string][]} [lines]
 * @property {string} [problem] Why `lines` is missing.
 * @property {string | null} [caveat] Why the lines may not match the costs.
 * @property {boolean} [is_cut] Some lines are left out for room.
 */

/**
 * @typedef {object} JobData
 * @property {JobProcess[]} processes
 * @property {number} first The process that the run began with.
 * @property {boolean} by_rank
 * @property {JobSummary} new
 * @property {JobSummary} [old] In a difference.
 * @property {{heavy_rank: number, median_rank: number, rows: [line: number, excess: number, held: number][],
 *   more: number, estimated: boolean, filtered: boolean, notes: string[]}} [excess]
 *   The lines at which the heaviest rank holds more than the median rank. `more` counts the rows left out.
 */

/**
 * @typedef {object} JobSummary
 * @property {number[]} members The heaviest process of each rank, or without ranks all processes; heaviest first.
 * @property {number} counted How many of the first members count for the median, minimum and imbalance.
 * @property {number} median
 * @property {number} minimum
 * @property {number} imbalance
 * @property {{name: string, processes: number, vmhwm: number | null, is_bound: boolean}[]} hosts
 */

/**
 * A process of the run, or in a difference a pair of them, of which one may be missing.
 * @typedef {{rank: number, pid: number, host: string, command: string, state: string, forked: boolean,
 *   may_have_died: boolean, is_unfinished: boolean, new?: JobFigures, old?: JobFigures}} JobProcess
 * @typedef {"peak" | "live" | "allocs" | "vmhwm"} JobFigure
 * @typedef {{host: string, rss_is_old: boolean, has_pages: boolean} & Record<JobFigure, number | null>} JobFigures
 */

/**
 * The block of one process. Without a profile, it has only the members up to `totals`.
 * @typedef {object} ProcessData
 * @property {Summary} summary
 * @property {string[]} notes The warnings above every tab of this process.
 * @property {string} held_title
 * @property {string} live_title
 * @property {string | null} moment_label The moment that --at chose.
 * @property {boolean} is_at_exit What is live was left at a normal exit.
 * @property {boolean} has_stacks False for a format that has only threads and tags.
 * @property {boolean} lacks_profiles It is a sum, and some of its processes have no profile.
 * @property {Origin} origin
 * @property {Origin} [old_origin] In a difference.
 * @property {Partial<Record<string, Total>>} totals Those to show, by their keys in report/model/totals.c.
 * @property {Partial<Record<string, SitesData>>} [spaces] By their ids.
 * @property {SitesData & {title: string, is_at_rss: boolean}} [combined] A struct hl_combined, if the view has one.
 * @property {{bytes: number, shared_bytes: number, parts: [label: string, bytes: number][]}} [footprint]
 *   The private memory at the highest RSS, where the heap leaves much of it.
 * @property {CostColumnsData & {scopes: ScopeData[]}} [threads] A row is a scope, without its inner tags.
 * @property {{when: string, rows: [label: string, bytes: number, remark: string][]}[]} [residency]
 *   The parts of the RSS in each sample. The last row is their sum.
 * @property {TimeData} [time]
 * @property {[largestSize: number, calls: number][]} [sizes] The buckets of a histogram.
 * @property {[oldSizeLog2: number, newSizeLog2: number, calls: number][]} [reallocs]
 * @property {GrowthData} [growth]
 * @property {{thread: string | null, tid: number, bytes: number, stack_bytes: number,
 *   frames: [line: number, bytes: number][]}[]} [stack_usage] The deepest stack of each thread.
 * @property {boolean} [sees_every_call] Stack usage was measured at every call, and not only at allocations.
 */

/**
 * A process as in --json: see docs/reference/json.md.
 * @typedef {{command: string | null, rank: number, host: string, pid: number, job: string, state: string,
 *   complete: number, elapsed_s: number | null, peak_heap_bytes: number | null, peak_heap_time_s: number | null,
 *   merged?: number, inherited_bytes: number | null, exit_status?: number | null, signal?: number | null}} RunSummary
 * @typedef {RunSummary & {old?: RunSummary | null, at?: object | null, from?: object,
 *   difference?: string, filter?: object, estimated?: boolean,
 *   sizes_recorded?: boolean, reallocs_recorded?: boolean, advice?: {text: string}[],
 *   suppressions?: {pattern: string, source: string, bytes: number, blocks: number}[],
 *   python?: {version: string | null} & Record<"obj" | "mem" | "raw" | "native", CostSums> | null,
 *   dumps?: {number: number, time_s: number, reason: string, label: string | null, heap_bytes: number,
 *     rss_bytes: number | null}[],
 *   globals?: {count: number, bytes: Record<"writable" | "constant" | "thread_local", number>, warnings: string[],
 *     largest: {name: string | null, bytes: number, kind: string, file: string | null, line: number | null,
 *       module: string | null}[]}}} Summary
 */

/**
 * `format` is set if the file is another tool's. A Total is a struct hl_total.
 * @typedef {{file: string | null, format: string | null, start_unix_s: number}} Origin
 * @typedef {{value: number, old: number, is_bytes: boolean, is_lower_bound: boolean, is_small: boolean}} Total
 */

/**
 * As cost_columns.h writes them. A cost that is not known has no column.
 * @typedef {object} CostColumnsData
 * @property {Record<CostKey, number[]>} costs By row.
 * @property {Record<CostKey, number[]>} suppressed By row: the part of each live cost that is no leak.
 * @property {Record<string, number[]>} [changes] Parallel columns in the order of time: "moment", "row" and the costs.
 */

/**
 * Nodes count from 1, and 0 is the empty stack. The rows of the cost columns are the sites.
 * @typedef {object} StacksData
 * @property {number[]} node_steps_up By node: its number less that of its caller.
 * @property {number[]} node_lines
 * @property {number[]} site_steps By site: its innermost node less that of the site before.
 * @property {number[]} site_blamed_lines
 * @property {number[]} [site_groups] Outside the heap. By site: the id of its kind of mapping or its pool, or 0.
 * @property {number[]} [site_estimates] Of the combined table. By site: 1 for estimated pages, and 0 for the heap.
 * @property {{id: number, name: string, own_peak: number | null}[]} [groups]
 * @property {number} stacks How many stacks the profile has.
 * @property {number} shortened How many stacks lost frames, for room.
 * @property {number} cut The shortened stacks each have less than this share of every cost.
 * @typedef {StacksData & CostColumnsData} SitesData
 */

/**
 * A thread, whose parent is -1, or a tag.
 * @typedef {{name: string | null, parent: number, visits?: number | null, tid?: number, count?: number,
 *   top_line?: number, top_cost?: CostKey | null}} ScopeData
 */

/**
 * Times are in seconds since the start.
 * @typedef {object} TimeData
 * @property {[since: number, time: number][]} moments The heap changed little from `since` to `time`.
 * @property {[time: number, heap: number, highestHeap: number, highestRss: number][]} points
 *   The highest figures are those since the point before.
 * @property {number} peak_s
 * @property {number} quiet_s The heap changed little from then to the end; 0 if unknown.
 * @property {number} end_s
 * @property {boolean} is_cut The last moments cannot be read.
 */

/**
 * A trend is an enum hl_trend_kind, and a space is its id. `more` counts the rows left out.
 * @typedef {{caveat: string, from_s: number, to_s: number, moments: number,
 *   tables: {title: string, was_freed: boolean, has_rate: boolean, space: string,
 *     rows: [line: number, bytesPerSecond: number, held: number][], more: number}[]}} GrowthData
 */
