module Main (main) where

import BoxOffice
import Control.Concurrent.Async
import Data.List
import GHC.Conc
import Paths_box_office
import Test.Hspec

main :: IO ()
main = hspec $ do
  describe "ticketNumber" $
    it "ends in a check digit" $
      map ticketNumber (take 2 hall) `shouldBe` [1016, 1024]

  describe "sell" $
    it "gives each customer a different seat" $ do
      customers <- lines <$> (readFile =<< getDataFileName "data/customers.txt")
      office <- open hall
      seats <- forConcurrently customers $ \name -> do
        myThreadId >>= (`labelThread` name)
        sell office
      sort seats `shouldBe` [Just 101, Just 102]
