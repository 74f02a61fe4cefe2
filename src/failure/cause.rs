//! The causes that the classifier knows, and how much each sign of one weighs.

use super::Category;

/// Why a call failed. Two causes share a reason when only one of them may have taken effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    ToolError,
    /// The tool answered that an element or a query took too long.
    GaveUp,
    InvalidArguments,
    Usage,
    NoCommand,
    Shape,
    Format,
    Range,
    Timeout,
    ConnectTimeout,
    Unreached,
    Dropped,
    ServerError,
    Unavailable,
    /// Another transaction or process holds what the call needs.
    Contention,
    /// An earlier request with the same idempotency key is still being carried out.
    KeyInUse,
    RateLimited,
    Quota,
    Declined,
    Tls,
    Authentication,
    Permission,
    NotFound,
    Unsupported,
    Policy,
    Invariant,
    StopGate,
    Challenge,
}

impl Cause {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::ToolError | Self::GaveUp => "tool_error",
            Self::InvalidArguments => "invalid_arguments",
            Self::Usage => "usage_error",
            Self::NoCommand => "command_not_found",
            Self::Shape => "shape_mismatch",
            Self::Format => "format_error",
            Self::Range => "range_error",
            Self::Timeout | Self::ConnectTimeout => "timeout",
            Self::Unreached | Self::Dropped => "connection_error",
            Self::ServerError | Self::Unavailable | Self::Contention => "server_error",
            Self::KeyInUse => "request_in_progress",
            Self::Declined => "payment_declined",
            Self::Tls => "tls_error",
            Self::RateLimited => "rate_limited",
            Self::Quota => "quota_exhausted",
            Self::Authentication => "authentication_failure",
            Self::Permission => "permission_denied",
            Self::NotFound => "not_found",
            Self::Unsupported => "unsupported",
            Self::Policy => "policy_violation",
            Self::Invariant => "invariant_violation",
            Self::StopGate => "stop_gate_failure",
            Self::Challenge => "challenge_failure",
        }
    }

    pub(super) fn category(self) -> Category {
        use Cause::*;
        match self {
            ToolError | GaveUp | InvalidArguments | Usage | NoCommand | Shape | Format | Range => {
                Category::ContractRepairRequired
            }
            Timeout | ConnectTimeout | Unreached | Dropped | ServerError | Unavailable
            | Contention | KeyInUse | RateLimited => Category::TransientRetryable,
            Quota | Authentication | Permission | NotFound | Unsupported | Policy | Invariant
            | StopGate | Challenge | Declined | Tls => Category::TerminalNoRetry,
        }
    }

    /// Whether the request may have arrived and been carried out, with only the answer lost.
    pub(super) fn may_have_run(self) -> bool {
        matches!(self, Self::Timeout | Self::Dropped | Self::ServerError)
    }

    pub(super) fn is_about_limits(self) -> bool {
        matches!(self, Self::RateLimited | Self::Quota)
    }

    /// Whether it says more than any HTTP status can, and so is believed beside one. A declined
    /// card comes as 402, a key in use as 409, and throttling as 400, 403 or 503.
    pub(super) fn refines_status(self) -> bool {
        self.is_about_limits()
            || matches!(self, Self::Contention | Self::KeyInUse | Self::Declined | Self::Tls)
    }

    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::ToolError => general_advice(Category::ContractRepairRequired),
            Self::InvalidArguments | Self::Shape => {
                "The tool rejected the arguments. Check them against its schema and correct them."
            }
            Self::GaveUp => {
                "The tool gave up waiting. Correct the selector, or make the query cheaper."
            }
            Self::Usage => "The command was used wrongly. Correct its options or its syntax.",
            Self::NoCommand => {
                "No such command or tool exists here. Check the name, or use another."
            }
            Self::Format => "Some input could not be parsed. Correct its format.",
            Self::Range => "A value is out of range. Find the valid range and stay within it.",
            Self::Timeout => "The call timed out. If it does so again, ask for less at a time.",
            Self::ConnectTimeout | Self::Unreached | Self::Dropped => {
                "The connection failed. The arguments are not at fault."
            }
            Self::ServerError | Self::Unavailable => {
                "The service failed or is busy. The arguments are probably not at fault."
            }
            Self::Contention => {
                "Something else holds a lock or changed the same data. Wait, and run the whole \
                 transaction or command again. Do not remove the lock."
            }
            Self::KeyInUse => {
                "A request with this idempotency key is still running. Wait, and try again with \
                 the same key: keep the key, since a new one would do the work twice."
            }
            Self::Declined => {
                "The payment was declined. Do not try it again; ask the user for another way to pay."
            }
            Self::Tls => {
                "No secure connection can be made to this server. Do not switch off the check of \
                 its certificate; tell the user."
            }
            Self::RateLimited => "The service limits the rate of calls. Wait, or do other work.",
            Self::Quota => "The quota is spent, and retrying will not help. Tell the user.",
            Self::Authentication => {
                "The credentials are missing or were rejected. Do not guess others; tell the user."
            }
            Self::Permission => {
                "Permission was denied. Do not repeat the call; use what you may, or tell the user."
            }
            Self::NotFound => {
                "The target does not exist. List or search for it, or create it first."
            }
            Self::Policy => "A policy forbids this. Do not work around it; tell the user.",
            Self::Unsupported | Self::Invariant | Self::StopGate | Self::Challenge => {
                general_advice(Category::TerminalNoRetry)
            }
        }
    }
}

pub(super) fn general_advice(category: Category) -> &'static str {
    match category {
        Category::TransientRetryable => "The failure may pass, and the same call may work later.",
        Category::ContractRepairRequired => {
            "Read the error, and change the call or fix its cause before you try again."
        }
        Category::TerminalNoRetry => "This call will not work. Take another way, or tell the user.",
    }
}

/// A sign of a cause. Where a text holds several, the last in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clue {
    /// JSON-RPC's internal error, which servers also use for any exception.
    Internal,
    /// "Try again later".
    Later,
    /// The bare word, which is also the name of many an argument.
    TimeoutWord,
    /// "Unexpected EOF": of a connection, unless a parser says it.
    EarlyEnd,
    /// An exception that marks a mistake in code, and so explains a bare word away.
    Bug,
    Format,
    Range,
    Shape,
    /// The connection failed, at an unknown stage.
    Dropped,
    ServerError,
    Unavailable,
    Timeout,
    Unreached,
    ConnectTimeout,
    /// By a standard's code, the call or the state that it meets must change first.
    Precondition,
    InvalidArguments,
    Usage,
    NotFound,
    NoCommand,
    Unsupported,
    Contention,
    Permission,
    Authentication,
    Tls,
    KeyInUse,
    RateLimited,
    /// One of AWS's codes, which comes with the status 400 or 503.
    Throttled,
    Quota,
    /// A limit for each minute or second, whatever it is called.
    BriefLimit,
    /// One request is past a whole limit, so no wait helps.
    TooLarge,
    Declined,
    Challenge,
    StopGate,
    Invariant,
    Policy,
    /// A failed assertion or edit. The rest of its message is quoted, and proves nothing.
    Quoting,
}

impl Clue {
    pub(super) fn cause(self) -> Cause {
        match self {
            Self::Bug | Self::Precondition | Self::Quoting => Cause::ToolError,
            Self::Contention => Cause::Contention,
            Self::KeyInUse => Cause::KeyInUse,
            Self::Declined => Cause::Declined,
            Self::Tls => Cause::Tls,
            Self::Internal | Self::ServerError => Cause::ServerError,
            Self::Later | Self::Unavailable => Cause::Unavailable,
            Self::TimeoutWord | Self::Timeout => Cause::Timeout,
            Self::Format => Cause::Format,
            Self::Range => Cause::Range,
            Self::Shape => Cause::Shape,
            Self::EarlyEnd | Self::Dropped => Cause::Dropped,
            Self::Unreached => Cause::Unreached,
            Self::ConnectTimeout => Cause::ConnectTimeout,
            Self::InvalidArguments | Self::TooLarge => Cause::InvalidArguments,
            Self::Usage => Cause::Usage,
            Self::NotFound => Cause::NotFound,
            Self::NoCommand => Cause::NoCommand,
            Self::Unsupported => Cause::Unsupported,
            Self::Permission => Cause::Permission,
            Self::Authentication => Cause::Authentication,
            Self::RateLimited | Self::Throttled | Self::BriefLimit => Cause::RateLimited,
            Self::Quota => Cause::Quota,
            Self::Challenge => Cause::Challenge,
            Self::StopGate => Cause::StopGate,
            Self::Invariant => Cause::Invariant,
            Self::Policy => Cause::Policy,
        }
    }

    /// Whether a code with this clue outranks prose. `TypeError: fetch failed` shows why not all do.
    pub(super) fn is_firm(self) -> bool {
        self > Self::Bug
    }

    pub(super) fn of_http_status(status: u16) -> Option<Self> {
        Some(match status {
            401 | 407 | 511 => Self::Authentication,
            402 => Self::Quota,
            403 => Self::Permission,
            404 | 410 => Self::NotFound,
            408 | 522 => Self::ConnectTimeout,
            416 => Self::Range,
            423 | 425 | 503 | 521 | 523 | 529 => Self::Unavailable,
            429 => Self::RateLimited,
            451 => Self::Policy,
            495 | 496 | 526 => Self::Tls,
            501 | 505 => Self::Unsupported,
            504 | 524 => Self::Timeout,
            400..=499 => Self::InvalidArguments,
            500..=599 => Self::ServerError,
            _ => return None,
        })
    }

    /// JSON-RPC's own codes and MCP's, without their minus sign.
    pub(super) fn of_rpc_code(code: u64) -> Option<Self> {
        Some(match code {
            32700 => Self::Format,
            32600 | 32602 => Self::InvalidArguments,
            32601 => Self::NoCommand,
            32603 => Self::Internal,
            32001 => Self::Timeout,
            32002 => Self::NotFound,
            _ => return None,
        })
    }
}
