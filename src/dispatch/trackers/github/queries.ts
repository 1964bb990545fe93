// All the GraphQL that we send. A test validates each export against GitHub's published schema.

const STATUS = `fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } }`;

const ACTOR = "{ __typename login }";

export const PROJECT = `query ($owner: String!, $project: Int!) {
  repositoryOwner(login: $owner) {
    ... on ProjectV2Owner {
      projectV2(number: $project) {
        id
        field(name: "Status") { ... on ProjectV2SingleSelectField { options { name } } }
      }
    }
  }
}`;

export const PROJECT_ITEMS = `query ($id: ID!, $after: String) {
  node(id: $id) {
    ... on ProjectV2 {
      items(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          isArchived
          updatedAt
          ${STATUS}
          content { ... on Issue { number state repository { nameWithOwner } } }
        }
      }
    }
  }
}`;

export const ISSUE_PLACE = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      projectItems(first: 100, includeArchived: false) { nodes { project { id } ${STATUS} } }
      timelineItems(last: 100, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]) {
        nodes { ... on ProjectV2ItemStatusChangedEvent { project { id } status wasAutomated createdAt actor ${ACTOR} } }
      }
    }
  }
}`;

export const BODY_EDITS = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) {
      includesCreatedEdit
      userContentEdits(first: 100) { nodes { editedAt editor ${ACTOR} } }
    }
  }
}`;

/** It costs three points of the hourly limit for each hundred pull requests. */
export const PULL_SUMMARIES = `query ($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: OPEN, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number
        totalCommentsCount
        reviews { totalCount }
        commits(last: 1) {
          nodes {
            commit {
              oid
              statusCheckRollup {
                contexts(first: 1) {
                  checkRunCountsByState { state count }
                  statusContextCountsByState { state count }
                }
              }
            }
          }
        }
      }
    }
  }
}`;

export const MAKE_DRAFT = `mutation ($id: ID!) {
  convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId }
}`;

export const MAKE_READY = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId }
}`;
