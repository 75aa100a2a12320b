// What the page and the desk send to each other. The other side is in api.rs.

interface Waiting {
  id: string;
  project: string;
  kind: "plan" | "slice" | "hold" | "rule" | "stray" | "changes";
  slice: string | null;
  title: string;
  since: string;
}

interface Inbox {
  waiting: Waiting[];
  unreviewed: Waiting[];
}

/** Names what is on screen. */
interface Seen {
  showing: number;
  digest: string;
}

interface LineComment {
  path: string;
  /** Zero for the whole file. */
  line: number;
  /** Zero for a single line. */
  end_line: number;
  is_on_removed: boolean;
  quote: string;
  text: string;
}

interface Draft {
  reason: string;
  comments: LineComment[];
  /** The fingerprints of the files that are marked as viewed. */
  viewed: string[];
}

/** The item that is open. */
interface Opened {
  item: Waiting;
  seen: Seen;
  /** The path of each file, by the number in its `data-file`. */
  paths: string[];
  draft: Draft;
}

interface DiffOptions {
  is_split: boolean;
  can_expand: boolean;
  revealed: [number, number][];
}

interface Calls {
  enter: { request: { pass: string }; reply: { credential: string } };
  leave: { request: { pass: string }; reply: object };
  inbox: { request: { version: number }; reply: { version: number; inbox: Inbox; html: string } };
  show: {
    request: { id: string; earlier?: string };
    reply: { html: string; seen: Seen; paths: string[]; draft: Partial<Draft> | null };
  };
  digest: { request: { id: string }; reply: { digest: string } };
  file: { request: { seen: Seen; file: number; options: DiffOptions }; reply: { html: string } };
  draft: { request: { seen: Seen; draft: Draft }; reply: object };
  propose: { request: { seen: Seen; comment: LineComment }; reply: { message: string } };
  decide: {
    request: { seen: Seen; choice: unknown; feedback: { reason: string; comments: LineComment[] } };
    reply: { message: string };
  };
}
