# Save as .gitlab-ci.yml, or include it. It checks skills/ on every merge request, and publishes it from the
# default branch.
#
# Under Settings > CI/CD > Variables, set:
#   SKILLDEPOT_PACKAGE   your copy of skilldepot: the URL of an `npm pack` tarball, or git+https://….git#<tag>
#                        (not protected: merge requests need it)
#   SKILLDEPOT_URL       your tenant, such as https://skills.example.com/t/acme
#   SKILLDEPOT_TOKEN     a token with the role `publish` (masked and protected)
.skilldepot:
  image: node:24
  before_script:
    - npm install --prefix /tmp/skilldepot "${SKILLDEPOT_PACKAGE:?Set the variable SKILLDEPOT_PACKAGE}"
    - export PATH="/tmp/skilldepot/node_modules/.bin:$PATH"

check-skills:
  extends: .skilldepot
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - skilldepot check skills

publish-skills:
  extends: .skilldepot
  stage: deploy
  # One publish at a time. With an environment, GitLab can also keep an outdated job from running after a newer one.
  resource_group: skills
  environment: skills
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - skilldepot publish skills --prune --message "$CI_COMMIT_TITLE"
