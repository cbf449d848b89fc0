# .gitlab-ci.yml
marketplace:
  image: golang:1.26
  variables:
    GOTOOLCHAIN: auto
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - go install github.com/marketplace-index/marketplace-index/cmd/marketplace-index@latest
  script:
    # Outside a merge request the variable is empty, and every finding counts.
    - marketplace-index lint --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
