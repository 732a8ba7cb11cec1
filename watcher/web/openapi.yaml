# The version and the records' schemas are added by openapi.py.
openapi: 3.1.0
info:
  title: watcher
  description: Watch websites, run the watches, and read what changed.
security: [{token: []}]
paths:
  /api/watch:
    get:
      operationId: listWatches
      summary: List the watches, oldest first
      parameters:
        - &tag {name: tag, in: query, description: Any of these., schema: {type: array, items: {type: string}}}
        - &unreviewed {name: unreviewed, in: query, schema: {type: boolean, default: false}}
        - {name: sort, in: query, schema: {enum: [created, unreviewed], default: created}}
      responses:
        "200": &watches
          description: The watches.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Watch"}}
        default: &error {$ref: "#/components/responses/Error"}
    post:
      operationId: createWatch
      summary: Create a watch
      description: >-
        Without an id, asking again for the same settings gives the same watch. Here and in an edit,
        a target may give text, a value as its page shows it, in place of a selector.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
            example: {url: "https://example.edu/", schedule: 2h}
      responses:
        "201": &watch {$ref: "#/components/responses/Watch"}
        "400": *error
        "409": *error
        "413": *error
        "415": *error
        default: *error
    patch:
      operationId: editWatches
      summary: Edit the watches with these ids or tags, all of them or none
      parameters:
        - &ids {$ref: "#/components/parameters/ids"}
        - *tag
        - {name: add_tag, in: query, schema: &texts {type: array, items: {type: string}}}
        - {name: remove_tag, in: query, schema: *texts}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: Some of Settings; null resets one to its default.}
            example: {paused: true}
      responses: {"200": *watches, "400": *error, "404": *error, "415": *error, default: *error}
    delete:
      operationId: deleteWatches
      summary: Delete the watches with these ids or tags, or none if one is running
      parameters: [*ids, *tag]
      responses:
        "200":
          description: Their ids.
          content: {application/json: {schema: {type: object, properties: {deleted: *texts}}}}
        "400": *error
        "404": *error
        "409": *error
        default: *error
  /api/run:
    post:
      operationId: runWatches
      summary: Queue a run of each watch with these ids or tags
      description: A tag leaves out paused and dispatched watches.
      parameters: [*ids, *tag]
      responses:
        "202":
          description: The ids of those that were not running already.
          content: {application/json: {schema: {type: object, properties: {started: *texts}}}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}:
    parameters: &id [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getWatch
      summary: Read a watch and its health
      responses: {"200": *watch, "404": *error, default: *error}
    patch:
      operationId: editWatch
      summary: Change the given settings and leave the rest
      description: >-
        Messages that wait for a removed receiver go to one that is added. dropped_messages in the
        answer counts those that none took.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, description: Some of Settings; null resets one to its default.}
            example: {paused: true}
      responses:
        {"200": *watch, "400": *error, "404": *error, "413": *error, "415": *error, default: *error}
    delete:
      operationId: deleteWatch
      summary: Delete a watch with all its history
      responses: {"204": {description: Deleted.}, "404": *error, "409": *error, default: *error}
  /api/watch/{id}/rename:
    parameters: *id
    post:
      operationId: renameWatch
      summary: Give a watch another id, and keep its history, proofs and feed
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [id], properties: {id: {type: string}}}
      responses: {"200": *watch, "400": *error, "404": *error, "409": *error, default: *error}
  /api/watch/{id}/retry-login:
    parameters: *id
    post:
      operationId: retryLogin
      summary: Let the next run send a login that was refused, once
      responses: {"204": {description: Done}, "400": *error, "404": *error, default: *error}
  /api/watch/{id}/run:
    parameters: *id
    post:
      operationId: startRun
      summary: Run a watch
      description: Hanging up does not cancel the run.
      responses:
        "200": &run {$ref: "#/components/responses/Run"}
        "400": *error
        "404": *error
        "409": *error
        default: *error
    get:
      operationId: followRun
      summary: Follow the run that this server has in progress, from its beginning
      responses: {"200": *run, "404": *error, default: *error}
    delete:
      operationId: cancelRun
      summary: Cancel the run that this server has in progress
      responses:
        "202": &status {$ref: "#/components/responses/Status"}
        "404": *error
        default: *error
  /api/watch/{id}/changes:
    parameters: *id
    get:
      operationId: listChanges
      summary: List a watch's changes, oldest first
      <<: &changes
        parameters:
          - &since {$ref: "#/components/parameters/since"}
          - {name: after, in: query, description: A change's cursor., schema: {type: integer, minimum: 0}}
          - {name: topic, in: query, description: A pattern for targets' topics., schema: {type: string}}
          - *tag
          - *unreviewed
          - &limit {$ref: "#/components/parameters/limit"}
        responses:
          "200":
            description: The changes.
            headers: &next
              Link: {description: 'The next part, as rel="next", if there is one.', schema: {type: string}}
            content: &changeList
              application/json:
                schema: {type: array, items: {$ref: "#/components/schemas/Change"}}
          "400": *error
          "404": *error
          default: *error
  /api/changes:
    get:
      operationId: listAllChanges
      summary: List every watch's changes, oldest first
      <<: *changes
  /api/review:
    post:
      operationId: reviewChanges
      summary: Mark changes as read or unread, each with its parts
      description: An id may be a unique prefix. If one is wrong, nothing is marked.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Review"}
            example: {ids: [3f2a91c0], note: Sent to legal.}
      responses:
        "200":
          description: How many were marked.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reviewed"}}}
        "400": *error
        "404": *error
        "415": *error
        default: *error
  /api/watch/{id}/diff:
    parameters: *id
    get:
      operationId: diff
      summary: Compare two runs, or two versions of a page
      description: Without url, from or to, the changes of the last run that found any.
      parameters:
        - {name: url, in: query, description: A page., schema: {type: string}}
        - {name: target, in: query, description: Which target on that page., schema: {type: string}}
        - {name: from, in: query, description: A run or version or a time., schema: {type: string}}
        - {name: to, in: query, description: The same., schema: {type: string}}
        - {name: format, in: query, schema: {enum: [json, html], default: json}}
      responses:
        "200": {description: The changes or their redline., content: {<<: *changeList, text/html: {}}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/pages:
    parameters: *id
    get:
      operationId: listPages
      summary: List a watch's pages, each with its status
      parameters:
        - {name: only_changes, in: query, schema: {type: boolean, default: false}}
      responses:
        "200":
          description: The pages, in order of address.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/PageRow"}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/history:
    parameters: *id
    get:
      operationId: listVersions
      summary: List a page's versions, with its removals and moves
      parameters:
        - {name: url, in: query, required: true, description: An address or a path., schema: {type: string}}
        - {name: target, in: query, description: A target's id or label., schema: {type: string}}
      responses:
        "200":
          description: The versions, oldest first.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/PageVersion"}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/values:
    parameters: *id
    get:
      operationId: listValues
      summary: List the history of prices, stock and targets' numbers
      parameters:
        - {name: url, in: query, description: An address or a path., schema: {type: string}}
        - {name: target, in: query, description: A target's id or label., schema: {type: string}}
        - {name: format, in: query, schema: {enum: [json, csv], default: json}}
      responses:
        "200":
          description: A row for each time that a value differed from the one before, oldest first.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/ValueRow"}}
            text/csv: {}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/download:
    parameters: *id
    get:
      operationId: downloadVersion
      summary: Download a version or its proof
      parameters:
        - {name: version, in: query, required: true, description: The version's id., schema: {type: integer}}
        - {name: format, in: query, schema: {enum: [original, markdown, screenshot, proof], default: original}}
      responses:
        "200":
          description: The file. Content-Disposition gives its name.
          content: {application/octet-stream: {}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/failed-steps:
    parameters: *id
    get:
      operationId: listFailedSteps
      summary: List the steps that failed in the last run
      responses:
        "200":
          description: The failed steps.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/FailedStep"}}}}
        "404": *error
        default: *error
  /api/watch/{id}/failed-steps/screenshot:
    parameters: *id
    get:
      operationId: getStepScreenshot
      summary: Get the screenshot of a failed step
      parameters:
        - {name: number, in: query, description: As in the list., schema: {type: integer, default: 1}}
      responses:
        "200":
          description: The page when the step failed, with what was typed hidden.
          content: {image/png: {}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/runs:
    parameters: *id
    get:
      operationId: listRuns
      summary: List a watch's runs, newest first
      parameters: [*limit, &offset {$ref: "#/components/parameters/offset"}]
      responses:
        "200":
          description: The runs.
          headers: *next
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/RunRecord"}}
        "400": *error
        "404": *error
        default: *error
  /api/watch/{id}/feed.xml:
    parameters: *id
    get:
      operationId: watchFeed
      summary: The feed of a watch's recent changes
      <<: &feed
        security: [{feedSecret: []}, {token: []}]
        parameters:
          - {name: format, in: query, schema: {enum: [atom, rss, jsonfeed], default: atom}}
          - name: match
            in: query
            description: >-
              Up to 20 words or phrases, separated by commas. Keeps those of the last 2,000 changes
              that are about one of them.
            schema: {type: string}
          - {name: If-None-Match, in: header, schema: {type: string}}
        responses:
          "200":
            description: The feed.
            headers: {ETag: {schema: {type: string}}}
            content: {application/atom+xml: {}, application/rss+xml: {}, application/feed+json: {}}
          "304": {description: It has not changed.}
          "400": *error
          "404": *error
          default: *error
  /api/feed.xml:
    get:
      operationId: allFeed
      summary: The feed of every watch's recent changes
      <<: *feed
  /api/pick:
    post:
      operationId: pickValue
      summary: Find a value on a page, and propose a selector for each place that has it
      description: The page is fetched, and nothing is saved.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: A target, with text in place of its selector.
              required: [url, text]
              properties: {url: {type: string}, text: {type: string, maxLength: 300}}
            example: {url: "https://shop.example/kettle", text: "£49.99"}
      responses:
        "200":
          description: At most 12 places, the likeliest first.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Choice"}}
        "400": *error
        "413": *error
        "415": *error
        default: *error
  /api/search:
    get:
      operationId: search
      summary: Search everything that the pages have ever said
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: watch, in: query, schema: {type: string}}
        - *since
        - {name: until, in: query, description: A time or a date or an age., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, default: 20}}
        - *offset
      responses:
        "200":
          description: The pages that match, best first.
          content: {application/json: {schema: {$ref: "#/components/schemas/SearchResult"}}}
        "400": *error
        "404": *error
        default: *error
  /api/digests:
    get:
      operationId: listDigests
      summary: List the digests, oldest first
      responses:
        "200":
          description: The digests.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Digest"}}
        default: *error
    post:
      operationId: createDigest
      summary: Create a digest of the changes from now on
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, notify]
              properties:
                name: {type: string}
                notify: &notify
                  description: One receiver.
                  anyOf: [{type: string}, {$ref: "#/components/schemas/Receiver"}]
                tags: &digestTags {type: array, items: {type: string}}
                schedule: {type: [string, "null"], default: 1w}
      responses:
        "201": &digest
          description: The digest.
          content: {application/json: {schema: {$ref: "#/components/schemas/Digest"}}}
        "400": *error
        "409": *error
        default: *error
  /api/digests/{name}:
    parameters: &name [{name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getDigest
      summary: Read a digest
      responses: {"200": *digest, "404": *error, default: *error}
    patch:
      operationId: editDigest
      summary: Change a digest, and keep the changes that wait for it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: {notify: *notify, tags: *digestTags, schedule: {type: [string, "null"]}}
      responses: {"200": *digest, "400": *error, "404": *error, "409": *error, default: *error}
    delete:
      operationId: deleteDigest
      summary: Delete a digest
      responses: {"204": {description: Deleted.}, "404": *error, "409": *error, default: *error}
  /api/digests/{name}/send:
    parameters: *name
    post:
      operationId: sendDigest
      summary: Send a digest now, unless it has no changes and no degraded watches
      responses: &digestSent
        "200":
          description: What was sent.
          content: &digestResult
            application/json: {schema: {$ref: "#/components/schemas/DigestResult"}}
        "404": *error
        "409": *error
        "502": {description: The receiver did not accept it., content: *digestResult}
        default: *error
  /api/digests/{name}/test:
    parameters: *name
    post:
      operationId: testDigest
      summary: Send a trial message to a digest's receiver
      responses: *digestSent
  /api/import:
    post:
      operationId: importWatches
      summary: Make a watch of each row of a list
      description: >-
        A watch that is there is never changed. Every row gets each tag. scope and schedule are for
        the rows that give none; a list's schedule is 1d by default.
      parameters:
        - {name: dry_run, in: query, description: Only say what would be done., schema: {type: boolean}}
        - {name: scope, in: query, schema: {enum: [page, site], default: page}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: schedule, in: query, schema: {type: string}}
      requestBody:
        required: true
        description: XLSX, CSV, OPML, text or another monitor's file, of up to 5 MB.
        content:
          application/octet-stream: {}
          multipart/form-data:
            schema: {type: object, properties: {file: {contentMediaType: application/octet-stream}}}
      responses:
        "200":
          description: What became of each row.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/ImportedWatch"}}
        "400": *error
        "413": *error
        default: *error
  /api/export:
    get:
      operationId: exportWatches
      summary: The watches as a list that can be imported, without their secrets
      parameters:
        - {name: format, in: query, schema: {enum: [xlsx, csv, opml], default: xlsx}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
      responses:
        "200":
          description: The list.
          content:
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
            text/csv: {}
            text/x-opml: {}
        "400": *error
        "404": *error
        default: *error
  /api/openapi.json:
    get:
      operationId: openapi
      summary: This document
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: *error
  /health:
    get:
      operationId: health
      summary: Whether the server is up and its store opens
      security: []
      responses: {"200": *status, "503": *error, default: *error}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      description: >-
        runs_total has the label outcome (ok, failed or cancelled), changes_total has kind, pages has
        status, problems has cause, and backlog has service (notifications, timestamps, ipfs or
        archivebox). digest_failing has digest in place of watch.
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        default: *error
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: WATCHER_TOKEN or the token that the server printed.}
    feedSecret: {type: apiKey, in: query, name: secret, description: It opens one feed alone.}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    ids: {name: id, in: query, description: Give ids or else tags., schema: *texts}
    since:
      name: since
      in: query
      description: A time, a date, or an age such as 7d.
      schema: {type: string}
    limit:
      name: limit
      in: query
      description: More than 1000 counts as 1000.
      schema: {type: integer, minimum: 1, default: 100}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
  responses:
    Watch:
      description: The watch.
      content: {application/json: {schema: {$ref: "#/components/schemas/Watch"}}}
    Run:
      description: >-
        The summary, once the run has ended. If Accept asks for them, server-sent events instead:
        watch, page, change, and last done (the summary) or error.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Summary"}}
        text/event-stream: {}
    Status:
      description: How things stand, in a word.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {type: string}}}
    Error:
      description: >-
        The cause and the mend, in one sentence. Any route may answer 401 (no token), 403 (another
        site, or a foreign Host), 429 (too many wrong tokens; see Retry-After) or 500.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error: {type: object, required: [error], properties: {error: {type: string}}}
