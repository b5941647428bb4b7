import { lambdaHandler, nodeListener } from 'bmq/consumer';
import express from 'express';
import { Hono } from 'hono';
import { receiver } from './webhook.ts';

export const expressApp = express().use('/hooks', nodeListener(receiver)).use(express.json());
export const honoApp = new Hono().mount('/hooks', receiver);
export const handler = lambdaHandler(receiver);
