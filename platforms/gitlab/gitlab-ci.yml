# This grade is feedback, since a merge request can edit this file. The grade of record comes from the instructor.
grade:
  image: debian:12
  timeout: 30m
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    LANG: C.UTF-8
  cache:
    key:
      files: [.warpgrade/warpgrade.tar.gz]
    paths: [.warpgrade-build]
    when: always
  script:
    - command -v git >/dev/null || { apt-get update -qq && apt-get install -y -qq git ca-certificates; }
    # A fork's pipeline runs in the fork, where origin is the student's copy. So fetch from the project that is merged into.
    - git config credential.helper '!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
    - git fetch -q "$CI_MERGE_REQUEST_PROJECT_URL.git" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    # The grader comes from the target branch, not from the change.
    - if [ -n "$(git ls-files .warpgrade-build)" ]; then rm -rf .warpgrade-build; fi
    - mkdir -p .warpgrade-build
    - git cat-file blob FETCH_HEAD:.warpgrade/warpgrade.tar.gz | tar -xz -C .warpgrade-build
    - .warpgrade-build/scripts/setup build
    - if git grep -qw cmake FETCH_HEAD -- 'rubrics/*.y*ml'; then .warpgrade-build/scripts/setup packages cmake; fi
    - make -s -C .warpgrade-build -j"$(nproc)" CFLAGS=-O2
    # In a container without Landlock, submissions run as another user, who must reach the toolkit and nothing else.
    - if [ -d .warpgrade-build/.toolkit ]; then export CUDA_HOME=/opt/warpgrade-toolkit; cp -a .warpgrade-build/.toolkit "$CUDA_HOME"; fi
    - chmod go= .
    - .warpgrade-build/build/warpgrade ci --base FETCH_HEAD --report junit=report.xml
  artifacts:
    when: always
    reports:
      junit: report.xml
