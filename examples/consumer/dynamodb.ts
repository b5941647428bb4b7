import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { exactlyOnce } from 'bmq/consumer';
import { dynamoStore } from 'bmq/consumer/dynamodb';
import { z } from 'zod';
import { consumer } from './webhook.ts';

const mode = exactlyOnce(dynamoStore(new DynamoDBClient(), { table: 'bmq-keys' }));

consumer.on('points.earned', { schema: z.object({ userId: z.string(), points: z.int() }), mode }, ({ data }, tx) => {
  tx.write({
    Update: {
      TableName: 'users',
      Key: { id: { S: data.userId } },
      UpdateExpression: 'ADD points :points',
      ExpressionAttributeValues: { ':points': { N: String(data.points) } },
    },
  });
});
