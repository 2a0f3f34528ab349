/** The settings of a rule that a signal can say. */
export const AI_SETTINGS = ["aiTraining", "aiAnswers"] as const;
export type AiSetting = (typeof AI_SETTINGS)[number];

/** A field such as `Content-Signal: /essays/ ai-train=no`. As a response header it has no path. */
export type PreferenceField = Readonly<{
  name: string;
  keys: Readonly<Record<AiSetting, string>>;
  yes: string;
  no: string;
  /** One key in upper case makes the whole value count for nothing. */
  isCaseSensitive?: true;
}>;

/** TDMRep's names. The headers and the entries of its file share them. */
export type Reservation = Readonly<{
  setting: AiSetting;
  key: string;
  policyKey: string;
  file: string;
}>;

/** A general way to state a preference about AI use. A crawler's `dialect` is its operator's own way. */
export type SignalDefinition = Readonly<{
  label: string;
  /** What it adds, for a form to show. */
  description: string;
  /** It is a line in each group of robots.txt, and so can differ between crawlers. */
  field?: PreferenceField;
  reservation?: Reservation;
  /** It is these `X-Robots-Tag` directives. */
  directives?: Partial<Record<AiSetting, readonly string[]>>;
}>;

export const TDMREP: Reservation = {
  setting: "aiTraining",
  key: "tdm-reservation",
  policyKey: "tdm-policy",
  file: "/.well-known/tdmrep.json",
};

export const SIGNAL_NAMES = ["content-signal", "content-usage", "tdmrep", "noai"] as const;
export type SignalName = (typeof SIGNAL_NAMES)[number];

export const SIGNALS: Readonly<Record<SignalName, SignalDefinition>> = {
  "content-signal": {
    label: "Content-Signal",
    description: "Cloudflare's line in robots.txt. It covers AI training and AI answers.",
    field: {
      name: "Content-Signal",
      keys: { aiTraining: "ai-train", aiAnswers: "ai-input" },
      yes: "yes",
      no: "no",
    },
  },
  "content-usage": {
    label: "Content-Usage",
    description:
      "The IETF's line in robots.txt, which is still a draft. It covers AI training and AI answers.",
    field: {
      name: "Content-Usage",
      keys: { aiTraining: "train-ai", aiAnswers: "ai-use" },
      yes: "y",
      no: "n",
      isCaseSensitive: true,
    },
  },
  tdmrep: {
    label: "TDMRep",
    description:
      "A header and the file /.well-known/tdmrep.json. It reserves all text and data mining, not only AI training, and is the same for every crawler.",
    reservation: TDMREP,
  },
  noai: {
    label: "noai",
    description:
      "X-Robots-Tag: noai, noimageai. Some tools that collect images for training skip such files.",
    directives: { aiTraining: ["noai", "noimageai"] },
  },
};

export const PREFERENCE_FIELDS: readonly PreferenceField[] = Object.values(SIGNALS).flatMap(
  ({ field }) => field ?? [],
);

/** img2dataset takes all that precedes a line's first colon for a crawler's name, so these get a line with none. */
export const COLON_FREE_DIRECTIVES: readonly string[] = ["noai", "noimageai"];
