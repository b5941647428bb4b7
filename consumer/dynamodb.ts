export { dynamoRow } from './stores/dynamo-row.ts';
export { type DynamoStoreOptions, type DynamoTransaction, dynamoStore } from './stores/dynamo-store.ts';
