$schema: https://json-schema.org/draft/2020-12/schema
description: The shape of the config. Each model and re-ranker checks its own settings.
type: object
additionalProperties: false
required: [run, datasets, models, rerankers, seeds]
properties:
  run: {$ref: "#/$defs/names"}
  datasets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/dataset"}
  engine:
    type: [string, array, "null"]
    if: {type: array}
    then: {items: {enum: [builtin, elliot]}, minItems: 1, uniqueItems: true}
    else: {enum: [builtin, elliot, null]}
  elliot:
    type: [object, "null"]
    additionalProperties: false
    properties:
      home: {$ref: "#/$defs/text"}
      python: {$ref: "#/$defs/text"}
  mirrors:
    type: object
    propertyNames: {enum: [ml-1m.zip, ml-20m.zip, authors-continents.csv]}
    additionalProperties: {type: string, pattern: "^https?://", description: a web address}
  omdb:
    type: object
    additionalProperties: false
    properties:
      url: {type: string, pattern: "^https?://[^?#]+$", description: a web address without a query}
      cache: {type: string, minLength: 1}
  models: {type: array, items: {type: string}, uniqueItems: true}
  rerankers: {$ref: "#/$defs/names"}
  seeds:
    type: array
    items: {type: integer, minimum: 0, maximum: 2147483647}
    minItems: 1
    maxItems: 100
    uniqueItems: true
  k: &k {type: integer, minimum: 1, maximum: 100}
  top_n: &top_n {type: integer, minimum: 1, maximum: 100000}
  split: &split {type: object}
  category_counting: &category_counting {enum: [first, split]}
  group_targets: &group_targets
    if: {type: object}
    then:
      propertyNames: {type: string, description: "text; put a name such as NO or 1990 in quotes"}
      additionalProperties: {type: number, minimum: 0, maximum: 1}
    else: {enum: [training, catalogue, equal]}
  sweep_weights: &sweep_weights
    type: array
    items: {type: number, minimum: 0, maximum: 1000}
    maxItems: 50
    uniqueItems: true
  settings: &settings {type: object, additionalProperties: {type: object}}

$defs:
  text: {type: [string, "null"], minLength: 1}
  name:
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
    description: a name of letters, digits, _, . and -, since it becomes a folder
  names: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  column: {type: [string, array, "null"], items: {type: string}}
  dataset:
    type: object
    additionalProperties: false
    properties:
      movielens: {$ref: "#/$defs/text"}
      continents: {$ref: "#/$defs/text"}
      links: {$ref: "#/$defs/text"}
      country_overrides: {$ref: "#/$defs/text"}
      compare_with: {$ref: "#/$defs/text"}
      ratings: {$ref: "#/$defs/text"}
      items: {$ref: "#/$defs/text"}
      synthetic: {type: object}
      columns:
        type: object
        additionalProperties: false
        properties:
          user: {$ref: "#/$defs/column"}
          item: {$ref: "#/$defs/column"}
          rating: {$ref: "#/$defs/column"}
          timestamp: {$ref: "#/$defs/column"}
          groups: {$ref: "#/$defs/column"}
          categories: {$ref: "#/$defs/column"}
          score: {$ref: "#/$defs/column"}
      separator: {type: string, minLength: 1}
      candidates:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {type: string, minLength: 1}
      title: {type: string, maxLength: 200}
      paper: {enum: [movies, songs, null]}
      k: *k
      top_n: *top_n
      split: *split
      category_counting: *category_counting
      group_targets: *group_targets
      sweep_weights: *sweep_weights
      settings: *settings
