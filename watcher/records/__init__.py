"""The frozen records that every layer shares. The field names of the public ones are JSON keys."""

from watcher.records.changes import (
    Category,
    Change,
    ChangeEvent,
    ChangeKind,
    FieldChange,
    HeldBack,
    ItemChange,
    Reason,
    Record,
    SectionChange,
)
from watcher.records.documents import (
    ANCHOR_LENGTH,
    CELL_SEPARATOR,
    NOT_TEXT,
    Block,
    BlockKind,
    Difference,
    Document,
    Edit,
    Format,
    Item,
    MaskedEdit,
    Outline,
    Source,
    first_h1,
    outline_of,
)
from watcher.records.facts import (
    IN_STOCK,
    Availability,
    Fact,
    FactChange,
    FactName,
    by_product,
    number_text,
    value_text,
)
from watcher.records.fetches import NOT_REACHED, Fetch, FetchResult, Outcome, Reply
from watcher.records.health import Cause, Failure, Health, Incident, Problem, Subject, Watch
from watcher.records.indexing import INDEXING_FIELDS, NO_HEADERS, BrokenLinks, IndexingHeaders
from watcher.records.pages import (
    Capture,
    Check,
    Evidence,
    Mark,
    Page,
    PageRow,
    PageState,
    PageStatus,
    Presence,
    TeaserBox,
    Translation,
    UrlState,
    Version,
)
from watcher.records.resources import EMBEDDED, Embed, Resource, Role
from watcher.records.runs import (
    Event,
    LogLine,
    PageEventData,
    RunRecord,
    StartEventData,
    StoppedBy,
    Summary,
    TargetReport,
    Usage,
)
