# Save as .gitlab-ci.yml, or include it. It checks skills/ on every merge request, and publishes it from the
# default branch.
#
# Under Settings > CI/CD > Variables, set:
#   SKILLDEPOT_PACKAGE   your copy of skilldepot: the URL of an `npm pack` tarball, or git+https://….git#<tag>
#                        (not protected: merge requests need it)
#   SKILLDEPOT_URL       your tenant, such as https://skills.example.com/t/acme
#
# It needs no secret once an admin has made this project a publisher (docs/sign-in.md). Otherwise also set:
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
  # Lets the job prove to skilldepot which project and branch it runs for. The audience is the tenant's URL, with no
  # slash at its end.
  id_tokens:
    SKILLDEPOT_ID_TOKEN:
      aud: $SKILLDEPOT_URL
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - skilldepot publish skills --prune --message "$CI_COMMIT_TITLE"
