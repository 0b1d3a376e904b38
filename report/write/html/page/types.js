// What the blocks of data hold, as report/write/html*.c write them. Only the type checker reads this file.

/**
 * @typedef {string} CostKey A key of the table of costs.
 * @typedef {Record<CostKey, number | null>} CostSums
 * @typedef {"native" | "python" | "runtime" | "unnamed" | "marker"} CodeKind
 */

/**
 * The block that all processes share.
 * @typedef {object} IndexData
 * @property {number} main The process that is shown first, or -1 for the sum of all.
 * @property {CostKey} cost Likewise.
 * @property {Record<CostKey, CostRow>} costs
 * @property {SpaceRow[]} spaces Those other than the heap.
 * @property {JobData} [job] Only with several processes.
 * @property {string[]} files
 * @property {[string, string | null, CodeKind, number, string | null, boolean, boolean, boolean][]} functions
 *   The short name, the whole one if it differs, the kind, the file or -1, the module (only its name, if there
 *   is a file), whether it is of an installed Python package, and whether --own-code matches it.
 * @property {number[]} lines In fours: the function, the line's number or 0, whether it is the old build's, and its
 *   place: a number that the instances, clones and lambdas of one source line share.
 * @property {SourceData[]} [sources] Hottest first.
 * @property {string} [no_sources] Or why there are none.
 * @property {string[]} warnings
 * @property {BudgetData[]} budgets
 */

/**
 * Rows of the tables in report/model/costs.h and spaces.h, which explain the members.
 * @typedef {{kind: "counter" | "held" | "live", is_bytes: boolean, can_rank: boolean, column: string,
 *   title: string | null, period_title: string | null}} CostRow
 * @typedef {Record<"id" | "end_id" | "calls_id" | "title" | "calls_title" | "verb" | "suffix" | "hint", string>} SpaceRow
 */

/**
 * As --json has it. `uses` has the figure and the limit of each process that was judged, or of their sum.
 * @typedef {{option: string, budget: string, verdict: string, process: string | null, value: number | null,
 *   limit: number | null, estimated: boolean, doubts: string[], is_bytes: boolean,
 *   uses: ([number, number] | null)[]}} BudgetData
 */

/**
 * @typedef {object} SourceData
 * @property {number} file
 * @property {[number, string][]} [lines] By their numbers.
 * @property {string} [problem] Or why there are none.
 * @property {string | null} [doubt]
 * @property {boolean} [is_cut]
 */

/**
 * @typedef {object} JobData
 * @property {JobProcess[]} processes
 * @property {number} first The process that the run began with.
 * @property {boolean} by_rank
 * @property {JobSummary} new
 * @property {JobSummary} [old] In a difference.
 * @property {{heavy_rank: number, median_rank: number, rows: [number, number, number][], more: number,
 *   estimated: boolean, filtered: boolean, notes: string[]}} [why]
 *   A row has a line, what the heaviest rank holds more there, and what it holds.
 */

/**
 * @typedef {object} JobSummary
 * @property {number[]} members The processes that stand for a rank, or all; heaviest first.
 * @property {number} counted How many members the next three are of.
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
 * @typedef {{host: string, rss_is_old: boolean} & Record<JobFigure, number | null>} JobFigures
 */

/**
 * The block of one process. Without a profile, it ends with the totals.
 * @typedef {object} ProcessData
 * @property {Facts} facts
 * @property {string[]} notes
 * @property {string} held_title
 * @property {string} live_title
 * @property {string | null} moment_label The moment that --at chose.
 * @property {boolean} is_at_exit What is live was left at a normal exit.
 * @property {boolean} has_stacks False for a format that has only threads and tags.
 * @property {boolean} lacks_profiles It is a sum, and some of its processes have no profile.
 * @property {Origin} origin
 * @property {Origin} [old_origin] In a difference.
 * @property {Partial<Record<string, Total>>} totals Those to show, by their keys in report/model/totals.c.
 * @property {Partial<Record<string, LayerData>>} [spaces] By their ids.
 * @property {LedgerData & {scopes: ScopeData[]}} [threads] Its rows are what each scope allocated itself.
 * @property {{when: string, rows: [string, number, string][]}[]} [residency] The last row is the sum.
 * @property {TimeData} [time]
 * @property {[number, number][]} [sizes] The largest size of a bucket, and its calls.
 * @property {[number, number, number][]} [reallocs] The old and new size as powers of two, and the calls.
 * @property {GrowthData} [growth]
 * @property {{thread: string | null, tid: number, bytes: number, stack_bytes: number,
 *   frames: [number, number][]}[]} [stack_use] A frame has its line and its bytes.
 * @property {boolean} [sees_every_call]
 */

/**
 * A process as --json has it: see docs/reference/json.md.
 * @typedef {{command: string | null, rank: number, host: string, pid: number, job: string, state: string,
 *   complete: number, elapsed_s: number | null, peak_heap_bytes: number | null, peak_heap_time_s: number | null,
 *   merged?: number, inherited_bytes: number | null, exit_status?: number | null, signal?: number | null}} Columns
 * @typedef {Columns & {old?: Columns | null, at?: object | null, from?: object,
 *   difference?: string, filter?: object, estimated?: boolean,
 *   sizes_recorded?: boolean, reallocs_recorded?: boolean, advice?: {text: string}[],
 *   suppressions?: {pattern: string, source: string, bytes: number, blocks: number}[],
 *   python?: {version: string | null} & Record<"obj" | "mem" | "raw" | "native", CostSums> | null,
 *   dumps?: {number: number, time_s: number, reason: string, label: string | null, heap_bytes: number,
 *     rss_bytes: number | null}[],
 *   globals?: {count: number, bytes: Record<"writable" | "constant" | "thread_local", number>, warnings: string[],
 *     largest: {name: string | null, bytes: number, kind: string, file: string | null, line: number | null,
 *       module: string | null}[]}}} Facts
 */

/**
 * `format` is set if the file is another tool's. A Total is a struct hl_total.
 * @typedef {{file: string | null, format: string | null, start_unix_s: number}} Origin
 * @typedef {{value: number, old: number, is_bytes: boolean, is_lower_bound: boolean, is_small: boolean}} Total
 */

/**
 * A cost that is not known has no column.
 * @typedef {object} LedgerData
 * @property {Record<CostKey, number[]>} costs By row.
 * @property {Record<CostKey, number[]>} suppressed By row: the part of each live cost that is no leak.
 * @property {Record<string, number[]>} [changes] Parallel columns in the order of time: "moment", "row" and the costs.
 */

/**
 * Nodes count from 1, and 0 is the empty stack. The ledger's rows are the sites.
 * @typedef {object} StacksData
 * @property {number[]} node_steps_up A node's number less that of its caller.
 * @property {number[]} node_lines
 * @property {number[]} site_steps A site's node less that of the site before.
 * @property {number[]} site_places The line that is blamed.
 * @property {number} stacks How many the profile has.
 * @property {number} shortened How many of them lost frames, for room.
 * @property {number} cut The share that those are under.
 * @typedef {StacksData & LedgerData} LayerData
 */

/**
 * A thread, whose parent is -1, or a tag.
 * @typedef {{name: string | null, parent: number, visits?: number | null, tid?: number, count?: number,
 *   top_place?: number, top_cost?: CostKey | null}} ScopeData
 */

/**
 * All in seconds.
 * @typedef {object} TimeData
 * @property {[number, number][]} moments Since when the heap had rested, and the moment's time.
 * @property {[number, number, number, number][]} points The time, the heap then, and the highest heap and RSS since
 *   the point before.
 * @property {number} peak_s
 * @property {number} quiet_s
 * @property {number} end_s
 * @property {boolean} is_cut
 */

/**
 * A row has a line, its bytes per second, and what it holds. A trend is an enum hl_trend_kind.
 * @typedef {{doubt: string, from_s: number, to_s: number, moments: number,
 *   tables: {trend: number, has_rate: boolean, space: string, rows: [number, number, number][], more: number}[]}} GrowthData
 */
